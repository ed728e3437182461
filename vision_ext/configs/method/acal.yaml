# Our ACAL for images. docs/images.md explains each change to the paper's.
defaults: [acal_paper, _self_]

generators: warped
search_start: true
augmented: source_model
pseudo_labels: teacher
pseudo_labels_after: 0.4
confidence: 0.9
source_model_lr: 0
generator_every: 2
