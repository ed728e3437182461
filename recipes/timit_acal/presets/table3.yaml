# Table 3 of the ACAL paper. `paper` holds the paper's female PER.
# M is the source model. Each other row's result is a fresh recogniser, trained on `train_on` with the generator frozen.
title: TIMIT, men to women (Table 3 of the ACAL paper)

# The paper names no augmentation.
augment: {warp: [1, 1], speed: [1, 1], freq_masks: 0, time_masks: 0}

rows:
  source:
    label: M
    method: source_only
    paper: {target_dev: 35.70, target_test: 30.69}
  target:
    label: F
    method: source_only
    train_on: [target]
    paper: {target_dev: 24.51, target_test: 23.22}
  mapped_cyclegan:
    label: M→F, CycleGAN
    method: cyclegan
    <<: &l1 {adapt.steps: 6400, method.mapping_first: 0.75}  # As on AN4, where this takes as long as ACAL.
    train_on: [mapped]
    paper: {target_dev: 32.95, target_test: 30.07}
  mapped_md_cyclegan:
    label: M→F, MD-CycleGAN
    method: md_cyclegan
    <<: *l1
    train_on: [mapped]
    paper: {target_dev: 28.80, target_test: 25.45}
  mapped_acal_paper:
    label: M→F, ACAL
    method: acal_paper
    train_on: [mapped]
    paper: {target_dev: 24.86, target_test: 23.46}
  target_mapped_cyclegan:
    label: F + (M→F), CycleGAN
    method: cyclegan
    <<: *l1
    train_on: [target, mapped]
    paper: {target_dev: 28.32, target_test: 28.43}
  target_mapped_md_cyclegan:
    label: F + (M→F), MD-CycleGAN
    method: md_cyclegan
    <<: *l1
    train_on: [target, mapped]
    paper: {target_dev: 21.15, target_test: 19.08}
  target_mapped_acal_paper:
    label: F + (M→F), ACAL
    method: acal_paper
    train_on: [target, mapped]
    paper: {target_dev: 20.32, target_test: 19.02}
  target_source:
    label: F + M
    method: source_only
    train_on: [target, source]
    paper: {target_dev: 20.63, target_test: 20.52}
  all_cyclegan:
    label: F + M + (M→F), CycleGAN
    method: cyclegan
    <<: *l1
    train_on: [target, source, mapped]
    paper: {target_dev: 21.03, target_test: 22.81}
  all_md_cyclegan:
    label: F + M + (M→F), MD-CycleGAN
    method: md_cyclegan
    <<: *l1
    train_on: [target, source, mapped]
    paper: {target_dev: 20.26, target_test: 19.60}
  all_acal_paper:
    label: F + M + (M→F), ACAL
    method: acal_paper
    train_on: [target, source, mapped]
    paper: {target_dev: 20.02, target_test: 18.44}
