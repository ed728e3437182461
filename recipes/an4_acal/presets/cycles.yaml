title: AN4, the cycle family at a quarter of its schedule
adapt.steps: 400

rows:
  s2t: {method: s2t}
  cyclegan: {method: cyclegan}
  md_cyclegan: {method: md_cyclegan}
  cycada: {method: cycada}
  cycada_relaxed: {method: cycada_relaxed}
  rcal: {method: rcal}
  acal_paper_short: {label: acal_paper, method: acal_paper}
  acal_paper_unlabelled: {label: "acal_paper, no transcripts", method: acal_paper, target_labels: 0}
