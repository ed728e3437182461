title: MNIST→SVHN with 50 labelled images a class (Table 5 of the ACAL paper)
source: mnist
target: svhn
per_class: 50
target_labels: 1

rows:
  source_only: {label: No adaptation, method: source_only, paper: {target_test: 38.03}}
  target_only: {label: Target alone, method: target_only, paper: {target_test: 70.2}}
  cyclegan: {label: CycleGAN, method: cyclegan, paper: {target_test: 66.75}}
  rcal: {label: RCAL, method: rcal, paper: {target_test: 72.13}}
  acal_paper: {label: ACAL, method: acal_paper, paper: {target_test: 74.61}}
