# ACAL with one learned mapping, a warp and a U-Net, where `acal` draws from a distribution of them.
defaults: [cycle_family, _self_]

generators: warped
search_start: true
augmented: source_model
pseudo_labels: teacher
pseudo_labels_after: 0.2
confidence: 0.8
source_weight: 1
target_weight: 0.3
source_model_lr: 0
generator_lr: 1.0e-3
discriminator_lr: 1.0e-3
generator_every: 8
