title: ACAL and CyCADA with few unlabelled target images (Figure 2 of the ACAL paper)
source: svhn
target: mnist
target_labels: 0
sweep: {per_class: [5, 10, 50, 100, 500]}

rows:
  cycada: {label: CyCADA, method: cycada}
  cycada_relaxed: {label: Relaxed CyCADA, method: cycada_relaxed}
  acal_paper: {label: ACAL, method: acal_paper}
