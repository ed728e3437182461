# The benchmark of four shifts, on a short schedule. Its presets choose the corpus.
corpus: an4
data_folder: null  # The folder that holds AN4, FSDD and speechocean762, each in a folder of its own.
output_folder: results/shifts/${corpus}/${method.name}/${seed}
seed: 0
device: auto

method: acal
model: small
source_model: null  # A model folder to start from, in place of pretraining.
target_labels: 1.0

pretrain:
  steps: 1000
  batch_size: 8
  optimizer: muon
  lr: 4.0e-3
  weight_decay: 0.1
  validations: 2

adapt:
  steps: 800
  batch_size: 8
  target_batch_size: 4
  optimizer: muon
  lr: 6.0e-3
  weight_decay: 0.1
  averaging: 0.99
  validations: 2

augment:  # For every method alike.
  warp: [0.9, 1.1]
  speed: [0.85, 1.15]
  freq_masks: 2
  time_masks: 2

per_method:  # Each method gets about the same time.
  acal: {adapt.steps: 920, adapt.labelled_repeats: 9}
  vtlp: {adapt.steps: 1150}
  multi_condition: {adapt.steps: 1090}
  self_training_vtlp: {adapt.steps: 870}
  self_training_multi_condition: {adapt.steps: 830}
  pooled_vtlp: {adapt.steps: 840}

checkpoint_every: 250
