title: More labelled target images, between SVHN and MNIST (Figure 4 of the ACAL paper)
target_labels: 1
sweep: {per_class: [5, 10, 50, 100, 500]}

rows:
  svhn_to_mnist_target_only: {label: SVHN→MNIST target alone, source: svhn, target: mnist, method: target_only}
  svhn_to_mnist_pooled: {label: SVHN→MNIST source and target, source: svhn, target: mnist, method: pooled}
  svhn_to_mnist_acal_paper: {label: SVHN→MNIST ACAL, source: svhn, target: mnist, method: acal_paper}
  mnist_to_svhn_target_only: {label: MNIST→SVHN target alone, source: mnist, target: svhn, method: target_only}
  mnist_to_svhn_pooled: {label: MNIST→SVHN source and target, source: mnist, target: svhn, method: pooled}
  mnist_to_svhn_acal_paper: {label: MNIST→SVHN ACAL, source: mnist, target: svhn, method: acal_paper}
