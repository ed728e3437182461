title: speechocean762, adults to children

rows:
  source_only: {method: source_only}
  vtln: {method: vtln}
  fine_tune: {method: fine_tune}
  pooled_vtlp: {method: pooled_vtlp}
  pooled_multi_condition: {method: pooled_multi_condition}
  acal: {method: acal}
