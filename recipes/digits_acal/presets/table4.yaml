# Table 4 of the ACAL paper. Its Table 1 gives 88.62 for the same RCAL experiment.
title: SVHN→MNIST with 10 labelled images a class (Table 4 of the ACAL paper)
source: svhn
target: mnist
per_class: 10
target_labels: 1

rows:
  lenet_source_only: {label: LeNet No adaptation, model: lenet, method: source_only, paper: {target_test: 71.11}}
  lenet_target_only: {label: LeNet Target alone, model: lenet, method: target_only, paper: {target_test: 79.22}}
  lenet_cyclegan: {label: LeNet CycleGAN, model: lenet, method: cyclegan, paper: {target_test: 45.54}}
  lenet_rcal: {label: LeNet RCAL, model: lenet, method: rcal, paper: {target_test: 84.62}}
  lenet_acal_paper: {label: LeNet ACAL, model: lenet, method: acal_paper, paper: {target_test: 93.9}}
  densenet_source_only: {label: DenseNet No adaptation, model: densenet, method: source_only, paper: {target_test: 56.92}}
  densenet_target_only: {label: DenseNet Target alone, model: densenet, method: target_only, paper: {target_test: 39.89}}
  densenet_cyclegan: {label: DenseNet CycleGAN, model: densenet, method: cyclegan, paper: {target_test: 28.52}}
  densenet_rcal: {label: DenseNet RCAL, model: densenet, method: rcal, paper: {target_test: 44.36}}
  densenet_acal_paper: {label: DenseNet ACAL, model: densenet, method: acal_paper, paper: {target_test: 69.47}}
