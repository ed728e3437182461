# The paper also plots FADA's published figures, which are not repeated here.
title: One to seven labelled target images a class (Figure 3 of the ACAL paper)
target_labels: 1
adapt.steps: 400
sweep: {per_class: [1, 2, 3, 4, 5, 6, 7]}

rows:
  mnist_to_usps_target_only: {label: MNIST→USPS target alone, source: mnist, target: usps, method: target_only}
  mnist_to_usps_pooled: {label: MNIST→USPS source and target, source: mnist, target: usps, method: pooled}
  mnist_to_usps_acal_paper: {label: MNIST→USPS ACAL, source: mnist, target: usps, method: acal_paper}
  usps_to_mnist_target_only: {label: USPS→MNIST target alone, source: usps, target: mnist, method: target_only}
  usps_to_mnist_pooled: {label: USPS→MNIST source and target, source: usps, target: mnist, method: pooled}
  usps_to_mnist_acal_paper: {label: USPS→MNIST ACAL, source: usps, target: mnist, method: acal_paper}
  mnist_to_svhn_target_only: {label: MNIST→SVHN target alone, source: mnist, target: svhn, method: target_only}
  mnist_to_svhn_pooled: {label: MNIST→SVHN source and target, source: mnist, target: svhn, method: pooled}
  mnist_to_svhn_acal_paper: {label: MNIST→SVHN ACAL, source: mnist, target: svhn, method: acal_paper}
  svhn_to_mnist_target_only: {label: SVHN→MNIST target alone, source: svhn, target: mnist, method: target_only}
  svhn_to_mnist_pooled: {label: SVHN→MNIST source and target, source: svhn, target: mnist, method: pooled}
  svhn_to_mnist_acal_paper: {label: SVHN→MNIST ACAL, source: svhn, target: mnist, method: acal_paper}
  usps_to_svhn_target_only: {label: USPS→SVHN target alone, source: usps, target: svhn, method: target_only}
  usps_to_svhn_pooled: {label: USPS→SVHN source and target, source: usps, target: svhn, method: pooled}
  usps_to_svhn_acal_paper: {label: USPS→SVHN ACAL, source: usps, target: svhn, method: acal_paper}
  svhn_to_usps_target_only: {label: SVHN→USPS target alone, source: svhn, target: usps, method: target_only}
  svhn_to_usps_pooled: {label: SVHN→USPS source and target, source: svhn, target: usps, method: pooled}
  svhn_to_usps_acal_paper: {label: SVHN→USPS ACAL, source: svhn, target: usps, method: acal_paper}
