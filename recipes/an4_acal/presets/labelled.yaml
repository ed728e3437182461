title: AN4, men to women, with 47 transcribed utterances

rows:
  source_only: {method: source_only}
  vtln: {method: vtln}
  target_only: {method: target_only, seeds: 1}
  fine_tune: {method: fine_tune, seeds: 1}
  pooled: {method: pooled, seeds: 1}
  pooled_vtlp: {method: pooled_vtlp}
  pooled_multi_condition: {method: pooled_multi_condition}
  acal_warped: {method: acal_warped}
  acal_paper: {method: acal_paper, seeds: 1}
  acal: {method: acal}
