# The paper's preprocessing and learning rate, on a shorter schedule than its 10,000 steps of 256.
title: MNIST and USPS with no augmentation (Table 1 of the Improved ADDA paper)
augment: {shift: 0, zoom: 0, rotate: 0}
model.standardise: false
pretrain: {steps: 800, lr: 1.0e-3}
adapt: {steps: 800, batch_size: 128, target_batch_size: 128, lr: 2.0e-4, final_lr: 1}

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
