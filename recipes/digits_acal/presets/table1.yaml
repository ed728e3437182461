# Table 1 of the ACAL paper, which ran SVHN→MNIST with 4 draws. Override source= for another pair.
title: Ablation with 10 labelled target images a class (the paper's figures are for SVHN→MNIST)
source: svhn
target: mnist
per_class: 10
target_labels: 1
adapt.steps: 500  # With 100 target images, dev accuracy stops rising before this.

rows:
  source_only: {label: No adaptation, method: source_only, paper: {target_test: 71.11}}
  target_only: {label: Target alone, method: target_only, paper: {target_test: 79.22}}
  pooled: {label: Source and target, method: pooled, paper: {target_test: 85.62}}
  s2t: {label: S→T, method: s2t, paper: {target_test: 69.91}}
  cyclegan_source: {label: S→T→S one cycle, method: cyclegan, method.cycles: source, paper: {target_test: 46.32}}
  cyclegan_target: {label: T→S→T one cycle, method: cyclegan, method.cycles: target, paper: {target_test: 58.34}}
  rcal_source: {label: S→T→S RCAL, method: rcal, method.cycles: source, paper: {target_test: 72.51}}
  rcal_target: {label: T→S→T RCAL, method: rcal, method.cycles: target, paper: {target_test: 43.56}}
  acal_paper_source: {label: S→T→S ACAL, method: acal_paper, method.cycles: source, paper: {target_test: 79.4}}
  acal_paper_target: {label: T→S→T ACAL, method: acal_paper, method.cycles: target, paper: {target_test: 49.81}}
  cyclegan: {label: CycleGAN, method: cyclegan, paper: {target_test: 45.54}}
  rcal: {label: RCAL, method: rcal, paper: {target_test: 88.62}}
  acal_paper: {label: ACAL, method: acal_paper, paper: {target_test: 93.9}}
  fine_tune: {label: Fine-tuned, method: fine_tune}
  pooled_augmented: {label: "Source and target, augmented", method: pooled, augment: {shift: 0.08, zoom: 0.4, rotate: 20}}
  acal: {label: Our ACAL, method: acal, adapt.steps: 1200}  # It takes as long as acal_paper.
