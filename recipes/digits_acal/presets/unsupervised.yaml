# Our ACAL and its baselines, beside the unlabelled columns of the ACAL paper's Table 6.
title: Unsupervised, between MNIST and USPS
target_labels: 0

rows:
  mnist_to_usps_source_only: {label: MNIST→USPS source only, source: mnist, target: usps, method: source_only, paper: {target_test: 83.46}}
  mnist_to_usps_self_training_all: {label: MNIST→USPS self_training n=all, source: mnist, target: usps, method: self_training, per_class: null}
  mnist_to_usps_self_training_augmented: {label: MNIST→USPS self_training augmented n=all, source: mnist, target: usps, method: self_training, augment: &augment {shift: 0.08, zoom: 0.4, rotate: 20}}
  mnist_to_usps_acal_paper_all: {label: MNIST→USPS acal_paper n=all, source: mnist, target: usps, method: acal_paper, per_class: null, paper: {target_test: 96.91}}
  mnist_to_usps_acal_all: {label: MNIST→USPS acal n=all, source: mnist, target: usps, method: acal, per_class: null, paper: {target_test: 96.91}}
  mnist_to_usps_self_training_10: {label: MNIST→USPS self_training n=10, source: mnist, target: usps, method: self_training, per_class: 10}
  mnist_to_usps_acal_paper_10: {label: MNIST→USPS acal_paper n=10, source: mnist, target: usps, method: acal_paper, per_class: 10, paper: {target_test: 93.86}}
  mnist_to_usps_acal_10: {label: MNIST→USPS acal n=10, source: mnist, target: usps, method: acal, per_class: 10, paper: {target_test: 93.86}}
  usps_to_mnist_source_only: {label: USPS→MNIST source only, source: usps, target: mnist, method: source_only, paper: {target_test: 71.14}}
  usps_to_mnist_self_training_all: {label: USPS→MNIST self_training n=all, source: usps, target: mnist, method: self_training, per_class: null}
  usps_to_mnist_self_training_augmented: {label: USPS→MNIST self_training augmented n=all, source: usps, target: mnist, method: self_training, augment: *augment}
  usps_to_mnist_acal_paper_all: {label: USPS→MNIST acal_paper n=all, source: usps, target: mnist, method: acal_paper, per_class: null, paper: {target_test: 96.74}}
  usps_to_mnist_acal_all: {label: USPS→MNIST acal n=all, source: usps, target: mnist, method: acal, per_class: null, paper: {target_test: 96.74}}
  usps_to_mnist_self_training_10: {label: USPS→MNIST self_training n=10, source: usps, target: mnist, method: self_training, per_class: 10}
  usps_to_mnist_acal_paper_10: {label: USPS→MNIST acal_paper n=10, source: usps, target: mnist, method: acal_paper, per_class: 10, paper: {target_test: 93.22}}
  usps_to_mnist_acal_10: {label: USPS→MNIST acal n=10, source: usps, target: mnist, method: acal, per_class: 10, paper: {target_test: 93.22}}
