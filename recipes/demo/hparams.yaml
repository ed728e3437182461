# Low to high voices, on a synthetic corpus. It shows the workflow; its figures say nothing of real speech.
corpus: synthetic
data_folder: null  # null makes the corpus in the run's folder.
output_folder: results/demo/${method.name}/${seed}
seed: 0
device: auto

method: acal
model: small
source_model: null
target_labels: 1.0

pretrain:
  steps: 400
  optimizer: muon
  lr: 4.0e-3
  validations: 4

adapt:
  steps: 300
  batch_size: 4
  target_batch_size: 2
  optimizer: muon
  lr: 3.0e-3
  averaging: 0.99
  validations: 4

checkpoint_every: 100
