title: speechocean762, adults to children, from wav2vec2-base-960h
model: wav2vec2
adapt: {steps: 140, averaging: 0.95, validations: 1}  # A short schedule, the same time for each row.

rows:
  untouched: {method: source_only}
  source_tuned: {method: source_tuned, target_labels: 0}
  fine_tune: {method: fine_tune}
  pooled: {method: pooled}
  self_training: {method: self_training}
  acal: {method: acal, adapt.steps: 70}  # It hears each utterance twice.
  self_training_unlabelled: {label: "self_training, no transcripts", method: self_training, target_labels: 0}
