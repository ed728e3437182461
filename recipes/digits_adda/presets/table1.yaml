# Table 1 of the Improved ADDA paper. Pick the pairs that you have data for: --rows 'usps_*,mnist_*'
title: Digits with no target labels (Table 1 of the Improved ADDA paper)

rows:
  usps_to_mnist_source_only: {label: USPS→MNIST source only, source: usps, target: mnist, method: source_only, paper: {target_test: 59.7}}
  usps_to_mnist_dann: {label: USPS→MNIST DANN, source: usps, target: mnist, method: dann, paper: {target_test: 73.0}}
  usps_to_mnist_adda: {label: USPS→MNIST ADDA, source: usps, target: mnist, method: adda, paper: {target_test: 90.1}}
  usps_to_mnist_adda_base: {label: USPS→MNIST Base, source: usps, target: mnist, method: adda_base, paper: {target_test: 91.4}}
  usps_to_mnist_improved_adda_1: {label: USPS→MNIST Improved 1, source: usps, target: mnist, method: improved_adda_1, paper: {target_test: 92.5}}
  usps_to_mnist_improved_adda_2: {label: USPS→MNIST Improved 2, source: usps, target: mnist, method: improved_adda_2, paper: {target_test: 93.9}}
  usps_to_mnist_improved_adda: {label: USPS→MNIST Improved 3, source: usps, target: mnist, method: improved_adda, paper: {target_test: 94.8}}
  mnist_to_usps_source_only: {label: MNIST→USPS source only, source: mnist, target: usps, method: source_only, paper: {target_test: 75.4}}
  mnist_to_usps_dann: {label: MNIST→USPS DANN, source: mnist, target: usps, method: dann, paper: {target_test: 77.1}}
  mnist_to_usps_adda: {label: MNIST→USPS ADDA, source: mnist, target: usps, method: adda, paper: {target_test: 89.4}}
  mnist_to_usps_adda_base: {label: MNIST→USPS Base, source: mnist, target: usps, method: adda_base, paper: {target_test: 85.7}}
  mnist_to_usps_improved_adda_1: {label: MNIST→USPS Improved 1, source: mnist, target: usps, method: improved_adda_1, paper: {target_test: 85.4}}
  mnist_to_usps_improved_adda_2: {label: MNIST→USPS Improved 2, source: mnist, target: usps, method: improved_adda_2, paper: {target_test: 90.7}}
  mnist_to_usps_improved_adda: {label: MNIST→USPS Improved 3, source: mnist, target: usps, method: improved_adda, paper: {target_test: 91.0}}
  mnist_to_mnist_m_source_only: {label: MNIST→MNIST-M source only, source: mnist, target: mnist_m, method: source_only, paper: {target_test: 70.5}}
  mnist_to_mnist_m_dann: {label: MNIST→MNIST-M DANN, source: mnist, target: mnist_m, method: dann, paper: {target_test: 52.9}}
  mnist_to_mnist_m_adda: {label: MNIST→MNIST-M ADDA, source: mnist, target: mnist_m, method: adda, paper: {target_test: 80.0}}
  mnist_to_mnist_m_adda_base: {label: MNIST→MNIST-M Base, source: mnist, target: mnist_m, method: adda_base, paper: {target_test: 92.1}}
  mnist_to_mnist_m_improved_adda_1: {label: MNIST→MNIST-M Improved 1, source: mnist, target: mnist_m, method: improved_adda_1, paper: {target_test: 93.0}}
  mnist_to_mnist_m_improved_adda_2: {label: MNIST→MNIST-M Improved 2, source: mnist, target: mnist_m, method: improved_adda_2, paper: {target_test: 92.0}}
  mnist_to_mnist_m_improved_adda: {label: MNIST→MNIST-M Improved 3, source: mnist, target: mnist_m, method: improved_adda, paper: {target_test: 91.5}}
  svhn_to_mnist_source_only: {label: SVHN→MNIST source only, source: svhn, target: mnist, method: source_only, paper: {target_test: 64.4}}
  svhn_to_mnist_dann: {label: SVHN→MNIST DANN, source: svhn, target: mnist, method: dann, paper: {target_test: 73.9}}
  svhn_to_mnist_adda: {label: SVHN→MNIST ADDA, source: svhn, target: mnist, method: adda, paper: {target_test: 76.0}}
  svhn_to_mnist_adda_base: {label: SVHN→MNIST Base, source: svhn, target: mnist, method: adda_base, paper: {target_test: 76.7}}
  svhn_to_mnist_improved_adda_1: {label: SVHN→MNIST Improved 1, source: svhn, target: mnist, method: improved_adda_1, paper: {target_test: 86.3}}
  svhn_to_mnist_improved_adda_2: {label: SVHN→MNIST Improved 2, source: svhn, target: mnist, method: improved_adda_2, paper: {target_test: 89.9}}
  svhn_to_mnist_improved_adda: {label: SVHN→MNIST Improved 3, source: svhn, target: mnist, method: improved_adda, paper: {target_test: 92.7}}
