# Table 2 of the ACAL paper. Pick the pairs that you have data for: --rows 'usps_to_mnist_*'
title: Unsupervised, with the whole target (Table 2 of the ACAL paper)
target_labels: 0

rows:
  mnist_to_usps_source_only: {label: MNIST→USPS source only, source: mnist, target: usps, method: source_only, paper: {target_test: 83.46}}
  mnist_to_usps_acal_paper: {label: MNIST→USPS ACAL, source: mnist, target: usps, method: acal_paper, paper: {target_test: 98.31}}
  usps_to_mnist_source_only: {label: USPS→MNIST source only, source: usps, target: mnist, method: source_only, paper: {target_test: 71.14}}
  usps_to_mnist_acal_paper: {label: USPS→MNIST ACAL, source: usps, target: mnist, method: acal_paper, paper: {target_test: 97.16}}
  mnist_to_mnist_m_source_only: {label: MNIST→MNIST-M source only, source: mnist, target: mnist_m, method: source_only, paper: {target_test: 59.55}}
  mnist_to_mnist_m_acal_paper: {label: MNIST→MNIST-M ACAL, source: mnist, target: mnist_m, method: acal_paper, paper: {target_test: 97.29}}
  mnist_m_to_mnist_source_only: {label: MNIST-M→MNIST source only, source: mnist_m, target: mnist, method: source_only, paper: {target_test: 98.36}}
  # With the defaults, G_TS loses the digit while it tries to paint photographs behind it.
  mnist_m_to_mnist_acal_paper: {label: MNIST-M→MNIST ACAL, source: mnist_m, target: mnist, method: acal_paper, method.generators: residual, method.adversarial_weight: 0.3, adapt.steps: 700, paper: {target_test: 99.26}}
  mnist_to_svhn_source_only: {label: MNIST→SVHN source only, source: mnist, target: svhn, method: source_only, paper: {target_test: 38.03}}
  mnist_to_svhn_acal_paper: {label: MNIST→SVHN ACAL, source: mnist, target: svhn, method: acal_paper, paper: {target_test: 60.85}}
  svhn_to_mnist_source_only: {label: SVHN→MNIST source only, source: svhn, target: mnist, method: source_only, paper: {target_test: 71.11}}
  svhn_to_mnist_acal_paper: {label: SVHN→MNIST ACAL, source: svhn, target: mnist, method: acal_paper, paper: {target_test: 96.51}}
  svhn_to_synth_source_only: {label: SVHN→Synth source only, source: svhn, target: synth, method: source_only, paper: {target_test: 90.32}}
  svhn_to_synth_acal_paper: {label: SVHN→Synth ACAL, source: svhn, target: synth, method: acal_paper, paper: {target_test: 96.43}}
  synth_to_svhn_source_only: {label: Synth→SVHN source only, source: synth, target: svhn, method: source_only, paper: {target_test: 88.17}}
  synth_to_svhn_acal_paper: {label: Synth→SVHN ACAL, source: synth, target: svhn, method: acal_paper, paper: {target_test: 97.98}}
