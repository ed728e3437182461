# The table is on the test women that all rows share.
title: AN4 with 1, 2 and 4 women to train on, at a quarter of the schedule

rows:
  pooled_vtlp_1: {label: "pooled_vtlp, 1 woman", method: pooled_vtlp, adapt.steps: 800, target_speakers: [fash]}
  acal_1: {label: "acal, 1 woman", method: acal, adapt.steps: 920, target_speakers: [fash]}
  pooled_vtlp_2: {label: "pooled_vtlp, 2 women", method: pooled_vtlp, adapt.steps: 800, target_speakers: [fash, fjam]}
  acal_2: {label: "acal, 2 women", method: acal, adapt.steps: 920, target_speakers: [fash, fjam]}
  pooled_vtlp_4: {label: "pooled_vtlp, 4 women", method: pooled_vtlp, adapt.steps: 800}
  whole: {label: "acal, 4 women", method: acal, adapt.steps: 920}
