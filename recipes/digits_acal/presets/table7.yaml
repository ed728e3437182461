# Table 7 of the ACAL paper. Pick the pairs that you have data for: --rows 'usps_to_mnist_m_*'
title: Unsupervised, on the other pairs (Table 7 of the ACAL paper)
target_labels: 0

rows:
  mnist_to_synth_source_only: {label: MNIST→Synth source only, source: mnist, target: synth, method: source_only, paper: {target_test: 49.71}}
  mnist_to_synth_acal_paper: {label: MNIST→Synth ACAL, source: mnist, target: synth, method: acal_paper, paper: {target_test: 68.9}}
  mnist_to_synth_target_only: {label: MNIST→Synth target only, source: mnist, target: synth, method: target_only, target_labels: 1, paper: {target_test: 98.6}}
  synth_to_mnist_source_only: {label: Synth→MNIST source only, source: synth, target: mnist, method: source_only, paper: {target_test: 84.44}}
  synth_to_mnist_acal_paper: {label: Synth→MNIST ACAL, source: synth, target: mnist, method: acal_paper, paper: {target_test: 92.34}}
  synth_to_mnist_target_only: {label: Synth→MNIST target only, source: synth, target: mnist, method: target_only, target_labels: 1, paper: {target_test: 99.49}}
  usps_to_mnist_m_source_only: {label: USPS→MNIST-M source only, source: usps, target: mnist_m, method: source_only, paper: {target_test: 36.69}}
  usps_to_mnist_m_acal_paper: {label: USPS→MNIST-M ACAL, source: usps, target: mnist_m, method: acal_paper, paper: {target_test: 63.65}}
  usps_to_mnist_m_target_only: {label: USPS→MNIST-M target only, source: usps, target: mnist_m, method: target_only, target_labels: 1, paper: {target_test: 98.19}}
  mnist_m_to_usps_source_only: {label: MNIST-M→USPS source only, source: mnist_m, target: usps, method: source_only, paper: {target_test: 79.22}}
  mnist_m_to_usps_acal_paper: {label: MNIST-M→USPS ACAL, source: mnist_m, target: usps, method: acal_paper, paper: {target_test: 94.81}}
  mnist_m_to_usps_target_only: {label: MNIST-M→USPS target only, source: mnist_m, target: usps, method: target_only, target_labels: 1, paper: {target_test: 96.26}}
  usps_to_svhn_source_only: {label: USPS→SVHN source only, source: usps, target: svhn, method: source_only, paper: {target_test: 25.11}}
  usps_to_svhn_acal_paper: {label: USPS→SVHN ACAL, source: usps, target: svhn, method: acal_paper, paper: {target_test: 34.35}}
  usps_to_svhn_target_only: {label: USPS→SVHN target only, source: usps, target: svhn, method: target_only, target_labels: 1, paper: {target_test: 93.38}}
  svhn_to_usps_source_only: {label: SVHN→USPS source only, source: svhn, target: usps, method: source_only, paper: {target_test: 63.73}}
  svhn_to_usps_acal_paper: {label: SVHN→USPS ACAL, source: svhn, target: usps, method: acal_paper, paper: {target_test: 79.23}}
  svhn_to_usps_target_only: {label: SVHN→USPS target only, source: svhn, target: usps, method: target_only, target_labels: 1, paper: {target_test: 96.26}}
  usps_to_synth_source_only: {label: USPS→Synth source only, source: usps, target: synth, method: source_only, paper: {target_test: 34.9}}
  usps_to_synth_acal_paper: {label: USPS→Synth ACAL, source: usps, target: synth, method: acal_paper, paper: {target_test: 42.95}}
  usps_to_synth_target_only: {label: USPS→Synth target only, source: usps, target: synth, method: target_only, target_labels: 1, paper: {target_test: 98.6}}
  synth_to_usps_source_only: {label: Synth→USPS source only, source: synth, target: usps, method: source_only, paper: {target_test: 80.72}}
  synth_to_usps_acal_paper: {label: Synth→USPS ACAL, source: synth, target: usps, method: acal_paper, paper: {target_test: 91.88}}
  synth_to_usps_target_only: {label: Synth→USPS target only, source: synth, target: usps, method: target_only, target_labels: 1, paper: {target_test: 96.26}}
  mnist_m_to_svhn_source_only: {label: MNIST-M→SVHN source only, source: mnist_m, target: svhn, method: source_only, paper: {target_test: 42.82}}
  mnist_m_to_svhn_acal_paper: {label: MNIST-M→SVHN ACAL, source: mnist_m, target: svhn, method: acal_paper, paper: {target_test: 65.94}}
  mnist_m_to_svhn_target_only: {label: MNIST-M→SVHN target only, source: mnist_m, target: svhn, method: target_only, target_labels: 1, paper: {target_test: 93.38}}
  svhn_to_mnist_m_source_only: {label: SVHN→MNIST-M source only, source: svhn, target: mnist_m, method: source_only, paper: {target_test: 53.21}}
  svhn_to_mnist_m_acal_paper: {label: SVHN→MNIST-M ACAL, source: svhn, target: mnist_m, method: acal_paper, paper: {target_test: 69.47}}
  svhn_to_mnist_m_target_only: {label: SVHN→MNIST-M target only, source: svhn, target: mnist_m, method: target_only, target_labels: 1, paper: {target_test: 98.19}}
  mnist_m_to_synth_source_only: {label: MNIST-M→Synth source only, source: mnist_m, target: synth, method: source_only, paper: {target_test: 57.53}}
  mnist_m_to_synth_acal_paper: {label: MNIST-M→Synth ACAL, source: mnist_m, target: synth, method: acal_paper, paper: {target_test: 65.08}}
  mnist_m_to_synth_target_only: {label: MNIST-M→Synth target only, source: mnist_m, target: synth, method: target_only, target_labels: 1, paper: {target_test: 98.6}}
  synth_to_mnist_m_source_only: {label: Synth→MNIST-M source only, source: synth, target: mnist_m, method: source_only, paper: {target_test: 65.38}}
  synth_to_mnist_m_acal_paper: {label: Synth→MNIST-M ACAL, source: synth, target: mnist_m, method: acal_paper, paper: {target_test: 78.71}}
  synth_to_mnist_m_target_only: {label: Synth→MNIST-M target only, source: synth, target: mnist_m, method: target_only, target_labels: 1, paper: {target_test: 98.19}}
