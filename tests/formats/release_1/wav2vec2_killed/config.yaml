task: speech
data_folder: null
output_folder: HERE/wav2vec2_killed
seed: 0
device: cpu
precision: fp32
checkpoint_every: 2
accumulate: 2
source_model: HERE/wav2vec2
target_labels: 1.0
train_on: []
method: {name: self_training, start: source, source_weight: 1.0, target_weight: 1.0,
  confidence: 0.5}
model: {name: wav2vec2, checkpoint: facebook/wav2vec2-base-960h, frozen_share: 0.25,
  rank: 2, mapping_width: 64, text_weight: 0.5}
pretrain: {steps: 2, batch_size: 8, target_batch_size: 4, labelled_repeats: 1, optimizer: adamw,
  lr: 0.001, momentum: 0.9, weight_decay: 0.01, warmup: 0.05, final_lr: 0.02, clip: 5.0,
  averaging: 0.0, validations: 1}
adapt: {steps: 4, batch_size: 4, target_batch_size: 3, labelled_repeats: 3, optimizer: muon,
  lr: 0.05, momentum: 0.9, weight_decay: 0.01, warmup: 0.05, final_lr: 0.02, clip: 5.0,
  averaging: 0.98, validations: 1}
corpus: own
data:
  source: HERE/source_train.csv
  source_dev: HERE/source_dev.csv
  source_test: HERE/source_test.csv
  source_where: []
  target: HERE/target_train.csv
  target_dev: HERE/target_dev.csv
  target_test: HERE/target_test.csv
  target_where: []
  shared_speakers: false
synthetic: {speakers: 12, utterances: 20}
target_speakers: []
dev_speakers: []
target_channel: null
skip_bad: false
units: auto
metric: auto
lexicon: null
phone_set: null
phone_map: null
cache_folder: null
normalise: utterance
augment:
  source_warp: [1.0, 1.0]
  warp: [1.0, 1.0]
  speed: [1.0, 1.0]
  freq_masks: 0
  freq_mask_share: 0.15
  time_masks: 2
  time_mask_share: 0.05
decoding:
  beam: 1
  warps: []
  keep_warps: 3
