# Table 6 of the ACAL paper. A row's name ends with the images of a class and the percentage labelled.
title: Few target images, with few labels or none (Table 6 of the ACAL paper)
method: acal_paper

rows:
  svhn_to_mnist_10_0: {label: SVHN→MNIST n=10 0%, source: svhn, target: mnist, per_class: 10, target_labels: 0, paper: {target_test: 81.43}}
  svhn_to_mnist_10_10: {label: SVHN→MNIST n=10 10%, source: svhn, target: mnist, per_class: 10, target_labels: 0.1, paper: {target_test: 77.63}}
  svhn_to_mnist_50_0: {label: SVHN→MNIST n=50 0%, source: svhn, target: mnist, per_class: 50, target_labels: 0, paper: {target_test: 84.26}}
  svhn_to_mnist_50_10: {label: SVHN→MNIST n=50 10%, source: svhn, target: mnist, per_class: 50, target_labels: 0.1, paper: {target_test: 87.22}}
  svhn_to_mnist_100_0: {label: SVHN→MNIST n=100 0%, source: svhn, target: mnist, per_class: 100, target_labels: 0, paper: {target_test: 86.49}}
  svhn_to_mnist_100_10: {label: SVHN→MNIST n=100 10%, source: svhn, target: mnist, per_class: 100, target_labels: 0.1, paper: {target_test: 91.75}}
  svhn_to_mnist_all_0: {label: SVHN→MNIST n=all 0%, source: svhn, target: mnist, per_class: null, target_labels: 0, paper: {target_test: 96.51}}
  svhn_to_mnist_all_10: {label: SVHN→MNIST n=all 10%, source: svhn, target: mnist, per_class: null, target_labels: 0.1, paper: {target_test: 99.41}}
  mnist_to_usps_10_0: {label: MNIST→USPS n=10 0%, source: mnist, target: usps, per_class: 10, target_labels: 0, adapt.steps: 1000, paper: {target_test: 93.86}}
  mnist_to_usps_10_10: {label: MNIST→USPS n=10 10%, source: mnist, target: usps, per_class: 10, target_labels: 0.1, adapt.steps: 1000, paper: {target_test: 94.01}}
  mnist_to_usps_50_0: {label: MNIST→USPS n=50 0%, source: mnist, target: usps, per_class: 50, target_labels: 0, adapt.steps: 1000, paper: {target_test: 95.61}}
  mnist_to_usps_50_10: {label: MNIST→USPS n=50 10%, source: mnist, target: usps, per_class: 50, target_labels: 0.1, adapt.steps: 1000, paper: {target_test: 94.17}}
  mnist_to_usps_100_0: {label: MNIST→USPS n=100 0%, source: mnist, target: usps, per_class: 100, target_labels: 0, adapt.steps: 1000, paper: {target_test: 96.31}}
  mnist_to_usps_100_10: {label: MNIST→USPS n=100 10%, source: mnist, target: usps, per_class: 100, target_labels: 0.1, adapt.steps: 1000, paper: {target_test: 96.01}}
  mnist_to_usps_all_0: {label: MNIST→USPS n=all 0%, source: mnist, target: usps, per_class: null, target_labels: 0, paper: {target_test: 96.91}}
  mnist_to_usps_all_10: {label: MNIST→USPS n=all 10%, source: mnist, target: usps, per_class: null, target_labels: 0.1, paper: {target_test: 95.71}}
  usps_to_mnist_10_0: {label: USPS→MNIST n=10 0%, source: usps, target: mnist, per_class: 10, target_labels: 0, adapt.steps: 1000, paper: {target_test: 93.22}}
  usps_to_mnist_10_10: {label: USPS→MNIST n=10 10%, source: usps, target: mnist, per_class: 10, target_labels: 0.1, adapt.steps: 1000, paper: {target_test: 94.89}}
  usps_to_mnist_50_0: {label: USPS→MNIST n=50 0%, source: usps, target: mnist, per_class: 50, target_labels: 0, adapt.steps: 1000, paper: {target_test: 95.93}}
  usps_to_mnist_50_10: {label: USPS→MNIST n=50 10%, source: usps, target: mnist, per_class: 50, target_labels: 0.1, adapt.steps: 1000, paper: {target_test: 96.83}}
  usps_to_mnist_100_0: {label: USPS→MNIST n=100 0%, source: usps, target: mnist, per_class: 100, target_labels: 0, adapt.steps: 1000, paper: {target_test: 96.43}}
  usps_to_mnist_100_10: {label: USPS→MNIST n=100 10%, source: usps, target: mnist, per_class: 100, target_labels: 0.1, adapt.steps: 1000, paper: {target_test: 96.92}}
  usps_to_mnist_all_0: {label: USPS→MNIST n=all 0%, source: usps, target: mnist, per_class: null, target_labels: 0, paper: {target_test: 96.74}}
  usps_to_mnist_all_10: {label: USPS→MNIST n=all 10%, source: usps, target: mnist, per_class: null, target_labels: 0.1, paper: {target_test: 98.45}}
  svhn_to_usps_10_0: {label: SVHN→USPS n=10 0%, source: svhn, target: usps, per_class: 10, target_labels: 0, paper: {target_test: 71.54}}
  svhn_to_usps_10_10: {label: SVHN→USPS n=10 10%, source: svhn, target: usps, per_class: 10, target_labels: 0.1, paper: {target_test: 75.98}}
  svhn_to_usps_50_0: {label: SVHN→USPS n=50 0%, source: svhn, target: usps, per_class: 50, target_labels: 0, paper: {target_test: 77.87}}
  svhn_to_usps_50_10: {label: SVHN→USPS n=50 10%, source: svhn, target: usps, per_class: 50, target_labels: 0.1, paper: {target_test: 86.19}}
  svhn_to_usps_100_0: {label: SVHN→USPS n=100 0%, source: svhn, target: usps, per_class: 100, target_labels: 0, paper: {target_test: 78.42}}
  svhn_to_usps_100_10: {label: SVHN→USPS n=100 10%, source: svhn, target: usps, per_class: 100, target_labels: 0.1, paper: {target_test: 89.03}}
  svhn_to_usps_all_0: {label: SVHN→USPS n=all 0%, source: svhn, target: usps, per_class: null, target_labels: 0, paper: {target_test: 79.23}}
  svhn_to_usps_all_10: {label: SVHN→USPS n=all 10%, source: svhn, target: usps, per_class: null, target_labels: 0.1, paper: {target_test: 93.17}}
  mnist_to_usps_10_0_acal: {label: MNIST→USPS n=10 0% our ACAL, method: acal, source: mnist, target: usps, per_class: 10, target_labels: 0, paper: {target_test: 93.86}}
  mnist_to_usps_10_10_acal: {label: MNIST→USPS n=10 10% our ACAL, method: acal, source: mnist, target: usps, per_class: 10, target_labels: 0.1, paper: {target_test: 94.01}}
  mnist_to_usps_50_0_acal: {label: MNIST→USPS n=50 0% our ACAL, method: acal, source: mnist, target: usps, per_class: 50, target_labels: 0, paper: {target_test: 95.61}}
  mnist_to_usps_50_10_acal: {label: MNIST→USPS n=50 10% our ACAL, method: acal, source: mnist, target: usps, per_class: 50, target_labels: 0.1, paper: {target_test: 94.17}}
  mnist_to_usps_100_0_acal: {label: MNIST→USPS n=100 0% our ACAL, method: acal, source: mnist, target: usps, per_class: 100, target_labels: 0, paper: {target_test: 96.31}}
  mnist_to_usps_100_10_acal: {label: MNIST→USPS n=100 10% our ACAL, method: acal, source: mnist, target: usps, per_class: 100, target_labels: 0.1, paper: {target_test: 96.01}}
  mnist_to_usps_all_0_acal: {label: MNIST→USPS n=all 0% our ACAL, method: acal, source: mnist, target: usps, per_class: null, target_labels: 0, paper: {target_test: 96.91}}
  mnist_to_usps_all_10_acal: {label: MNIST→USPS n=all 10% our ACAL, method: acal, source: mnist, target: usps, per_class: null, target_labels: 0.1, paper: {target_test: 95.71}}
  usps_to_mnist_10_0_acal: {label: USPS→MNIST n=10 0% our ACAL, method: acal, source: usps, target: mnist, per_class: 10, target_labels: 0, paper: {target_test: 93.22}}
  usps_to_mnist_10_10_acal: {label: USPS→MNIST n=10 10% our ACAL, method: acal, source: usps, target: mnist, per_class: 10, target_labels: 0.1, paper: {target_test: 94.89}}
  usps_to_mnist_50_0_acal: {label: USPS→MNIST n=50 0% our ACAL, method: acal, source: usps, target: mnist, per_class: 50, target_labels: 0, paper: {target_test: 95.93}}
  usps_to_mnist_50_10_acal: {label: USPS→MNIST n=50 10% our ACAL, method: acal, source: usps, target: mnist, per_class: 50, target_labels: 0.1, paper: {target_test: 96.83}}
  usps_to_mnist_100_0_acal: {label: USPS→MNIST n=100 0% our ACAL, method: acal, source: usps, target: mnist, per_class: 100, target_labels: 0, paper: {target_test: 96.43}}
  usps_to_mnist_100_10_acal: {label: USPS→MNIST n=100 10% our ACAL, method: acal, source: usps, target: mnist, per_class: 100, target_labels: 0.1, paper: {target_test: 96.92}}
  usps_to_mnist_all_0_acal: {label: USPS→MNIST n=all 0% our ACAL, method: acal, source: usps, target: mnist, per_class: null, target_labels: 0, paper: {target_test: 96.74}}
  usps_to_mnist_all_10_acal: {label: USPS→MNIST n=all 10% our ACAL, method: acal, source: usps, target: mnist, per_class: null, target_labels: 0.1, paper: {target_test: 98.45}}
