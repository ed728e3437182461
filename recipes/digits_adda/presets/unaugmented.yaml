# Table 1 of the Improved ADDA paper, with no more augmentation than the paper has. The README explains the settings.
title: Digits with no augmentation (Table 1 of the Improved ADDA paper)
augment: {shift: 0, zoom: 0, rotate: 0}
balanced: false
invert: images
pretrain: {steps: 800, lr: 1.0e-3, warmup: 0, final_lr: 1}
adapt: {final_lr: 1, averaging: 0.995}

rows:
  usps_to_mnist_source_only: &usps_to_mnist
    label: USPS→MNIST source only
    method: source_only
    source: usps
    target: mnist
    pretrain.weight_decay: 3
    adapt: {steps: 6000, batch_size: 48, target_batch_size: 48, lr: 2.0e-4}
    paper: {target_test: 59.7}
  usps_to_mnist_dann: {<<: *usps_to_mnist, label: USPS→MNIST DANN, method: dann, paper: {target_test: 73.0}}
  usps_to_mnist_adda: &usps_to_mnist_family
    <<: *usps_to_mnist
    label: USPS→MNIST ADDA
    method: adda
    method.dropout: both
    method.discriminator_lr: 2.0e-4
    paper: {target_test: 90.1}
  usps_to_mnist_adda_base: {<<: *usps_to_mnist_family, label: USPS→MNIST Base, method: adda_base, paper: {target_test: 91.4}}
  usps_to_mnist_improved_adda_1: {<<: *usps_to_mnist_family, label: USPS→MNIST Improved 1, method: improved_adda_1, paper: {target_test: 92.5}}
  usps_to_mnist_improved_adda_2: {<<: *usps_to_mnist_family, label: USPS→MNIST Improved 2, method: improved_adda_2, paper: {target_test: 93.9}}
  usps_to_mnist_improved_adda: {<<: *usps_to_mnist_family, label: USPS→MNIST Improved 3, method: improved_adda, paper: {target_test: 94.8}}

  mnist_to_usps_source_only: &mnist_to_usps
    label: MNIST→USPS source only
    method: source_only
    source: mnist
    target: usps
    model.standardise: false
    adapt: {steps: 7000, batch_size: 32, target_batch_size: 32, lr: 2.0e-4}
    paper: {target_test: 75.4}
  mnist_to_usps_dann: {<<: *mnist_to_usps, label: MNIST→USPS DANN, method: dann, paper: {target_test: 77.1}}
  mnist_to_usps_adda: {<<: *mnist_to_usps, label: MNIST→USPS ADDA, method: adda, paper: {target_test: 89.4}}
  mnist_to_usps_adda_base: {<<: *mnist_to_usps, label: MNIST→USPS Base, method: adda_base, paper: {target_test: 85.7}}
  mnist_to_usps_improved_adda_1: {<<: *mnist_to_usps, label: MNIST→USPS Improved 1, method: improved_adda_1, paper: {target_test: 85.4}}
  mnist_to_usps_improved_adda_2: {<<: *mnist_to_usps, label: MNIST→USPS Improved 2, method: improved_adda_2, paper: {target_test: 90.7}}
  mnist_to_usps_improved_adda: {<<: *mnist_to_usps, label: MNIST→USPS Improved 3, method: improved_adda, paper: {target_test: 91.0}}

  mnist_to_mnist_m_source_only: &mnist_to_mnist_m
    label: MNIST→MNIST-M source only
    method: source_only
    source: mnist
    target: mnist_m
    adapt: {steps: 2000, batch_size: 48, target_batch_size: 48, lr: 1.0e-3}
    paper: {target_test: 70.5}
  mnist_to_mnist_m_dann: {<<: *mnist_to_mnist_m, label: MNIST→MNIST-M DANN, method: dann, paper: {target_test: 52.9}}
  mnist_to_mnist_m_adda: {<<: *mnist_to_mnist_m, label: MNIST→MNIST-M ADDA, method: adda, paper: {target_test: 80.0}}
  mnist_to_mnist_m_adda_base: {<<: *mnist_to_mnist_m, label: MNIST→MNIST-M Base, method: adda_base, paper: {target_test: 92.1}}
  mnist_to_mnist_m_improved_adda_1: {<<: *mnist_to_mnist_m, label: MNIST→MNIST-M Improved 1, method: improved_adda_1, paper: {target_test: 93.0}}
  mnist_to_mnist_m_improved_adda_2: {<<: *mnist_to_mnist_m, label: MNIST→MNIST-M Improved 2, method: improved_adda_2, paper: {target_test: 92.0}}
  mnist_to_mnist_m_improved_adda: {<<: *mnist_to_mnist_m, label: MNIST→MNIST-M Improved 3, method: improved_adda, paper: {target_test: 91.5}}
