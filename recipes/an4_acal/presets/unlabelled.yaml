title: AN4, men to women, with no target transcripts
target_labels: 0

rows:
  vtln_unlabelled: {label: vtln, method: vtln}
  cmvn: {method: cmvn, seeds: 1}
  vtlp: {method: vtlp}
  multi_condition: {method: multi_condition}
  self_training: {method: self_training, seeds: 1}
  self_training_vtlp: {method: self_training_vtlp}
  self_training_multi_condition: {method: self_training_multi_condition}
  acal_warped_unlabelled: {label: acal_warped, method: acal_warped}
  acal_unlabelled: {label: acal, method: acal}
  source_tuned: {method: source_tuned, adapt.steps: 2400, seeds: 1}
  dann: {method: dann, seeds: 1}
  adda: {method: adda, seeds: 1}
  improved_adda: {method: improved_adda, seeds: 1}
