task: speech
revision: 3
data_folder: null
output_folder: HERE/adapt_finished/runs/fine_tune/seed_0
seed: 0
device: cpu
precision: fp32
checkpoint_every: 50
accumulate: 1
source_model: HERE/whisper
target_labels: 1.0
train_on: []
use: []
parts: {}
method: {name: fine_tune, start: source, source_weight: 0.0, target_weight: 1.0}
model:
  name: whisper
  checkpoint: openai/whisper-base
  head: auto
  rank: 8
  style: auto
  rehearsal: 0.0
  generator:
    patch: [2, 4]
    convolutions:
    - [16, 3, 3, 2, 1]
    - [16, 3, 3, 2, 2]
  discriminator:
    patch: [2, 4]
    convolutions:
    - [16, 4, 4, 2, 2]
    - [32, 4, 4, 2, 2]
    frames: 64
pretrain: {steps: 1000, batch_size: 8, target_batch_size: 4, labelled_repeats: 1,
  optimizer: adamw, lr: 0.001, momentum: 0.9, weight_decay: 0.01, warmup: 0.05, final_lr: 0.02,
  clip: 5.0, averaging: 0.0, validations: 4}
adapt: {steps: 240, batch_size: 4, target_batch_size: 8, labelled_repeats: 3, optimizer: adamw,
  lr: 0.02, momentum: 0.9, weight_decay: 0.01, warmup: 0.08, final_lr: 0.05, clip: 1.0,
  averaging: 0.9, validations: 1}
corpus: own
data:
  source: null
  source_dev: null
  source_test: null
  source_where: []
  target: HERE/target.csv
  target_dev: null
  target_test: null
  target_where: []
  untranscribed: null
  tier: []
  shared_speakers: false
synthetic: {speakers: 12, utterances: 20}
target_speakers: []
dev_speakers: []
target_channel: null
source_channel: null
skip_bad: false
language: en
text: {rule: unicode, keep: null}
trim_silence: true
cut_long: true
units: auto
metric: auto
lexicon: null
phone_set: null
phone_map: null
cache_folder: HERE/adapt_finished/features
merge_adapters: false
normalise: utterance
augment:
  source_warp: [1.0, 1.0]
  conditions: 0.0
  echo_seconds: [0.15, 0.9]
  snr: [5.0, 35.0]
  cutoff: [3000.0, 7000.0]
  warp: [1.0, 1.0]
  speed: [0.88, 1.12]
  freq_masks: 0
  freq_mask_share: 0.15
  time_masks: 2
  time_mask_share: 0.05
  speechbrain: []
  speechbrain_share: 0.5
decoding:
  beam: 4
  warps: []
  keep_warps: 3
  text_weight: 0.3
