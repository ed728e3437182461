# The methods that the benchmark leaves out, on its first shift. Each takes the recipe's 800 steps.
title: AN4's women without transcripts, by the other methods
target_labels: 0

rows:
  vtln: {method: vtln}
  source_tuned: {method: source_tuned}
  cmvn: {method: cmvn}
  self_training: {method: self_training}
  dann: {method: dann}
  adda: {method: adda}
  improved_adda: {method: improved_adda}
  acal_warped: {method: acal_warped}
