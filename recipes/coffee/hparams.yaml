# Coffee orders from their text alone, with whisper-base on a CPU. docs/reference/configuration.md lists every key.
corpus: own
data_folder: data/coffee  # What `speechada prepare coffee` wrote.
data:
  text: ['${data_folder}/text.txt']
output_folder: results/coffee/${method.name}/${seed}
seed: 0
device: auto

language: en
method: multi_condition
model: whisper

synthesis:
  minutes: 26

adapt:
  steps: 181
  batch_size: 8
  target_batch_size: 4

interpolation:
  share: 0.9
  encoder: 0.3

augment:
  source_warp: [0.85, 1.2]
  conditions: 0.8
  snr: [0, 30]
  warp: [1, 1]
