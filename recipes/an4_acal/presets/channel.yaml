title: AN4, men to women heard through a simulated room and telephone line
target_channel: room_telephone

rows:
  source_only_channel: {label: source_only, method: source_only}
  vtln_channel: {label: vtln, method: vtln}
  fine_tune_channel: {label: fine_tune, method: fine_tune}
  pooled_vtlp_channel: {label: pooled_vtlp, method: pooled_vtlp}
  pooled_multi_condition_channel: {label: pooled_multi_condition, method: pooled_multi_condition}
  acal_channel: {label: acal, method: acal}
