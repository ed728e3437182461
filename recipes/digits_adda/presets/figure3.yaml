# Each run's report plots its logits. The paper's accuracies are approximate.
title: The digits 0, 1 and 2 (Figure 3 of the Improved ADDA paper, which ran SVHN→MNIST)
source: svhn
target: mnist
classes: [0, 1, 2]

rows:
  adda: {label: ADDA, method: adda, paper: {target_test: 85}}
  adda_base: {label: Base, method: adda_base, paper: {target_test: 85}}
  improved_adda: {label: Improved 3, method: improved_adda, paper: {target_test: 98}}
