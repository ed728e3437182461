title: AN4, the cycle family

rows:
  s2t: {method: s2t}
  cyclegan: {method: cyclegan}
  md_cyclegan: {method: md_cyclegan}
  cycada: {method: cycada}
  cycada_relaxed: {method: cycada_relaxed}
  rcal: {method: rcal}
  acal_paper: {method: acal_paper}
  acal_paper_short: {label: "acal_paper, a quarter of the steps", method: acal_paper, adapt.steps: 400}
  acal_paper_unlabelled: {label: "acal_paper, no transcripts", method: acal_paper, target_labels: 0}
