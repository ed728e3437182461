# Table 3 of the ACAL paper, with AN4 in place of TIMIT. M is the source model, and each other row's
# result is a fresh recogniser.
title: AN4, men to twelve women (Table 3 of the ACAL paper)
target_speakers: [fash, fbbh, fejs, ffmm, fjam, fjdn, fkai, fkdo, flmm2, flrp, fmjd, fnsv]

# The paper names no augmentation.
augment: {warp: [1, 1], speed: [1, 1], freq_masks: 0, time_masks: 0}

rows:
  source: {label: M, method: source_only}
  target: {label: F, method: source_only, train_on: [target]}

  # M_T is pretrained on the women. Both recognisers are frozen until the last 200 steps.
  mapped_acal_paper: &acal
    label: M→F, ACAL
    method: acal_paper
    method.start: target
    method.mapping_first: 0.6
    adapt.steps: 500
    adapt.lr: 1.0e-3
    train_on: [mapped]
  mapped_cyclegan: &cyclegan
    <<: *acal
    label: M→F, CycleGAN
    method: cyclegan
    method.mapping_first: 0.75
    adapt.steps: 800  # An L1 cycle is cheaper, so this takes about as long as ACAL.
  mapped_md_cyclegan: &md_cyclegan
    <<: *cyclegan
    label: M→F, MD-CycleGAN
    method: md_cyclegan

  target_mapped_acal_paper: {<<: *acal, label: "F + (M→F), ACAL", train_on: [target, mapped]}
  target_mapped_cyclegan: {<<: *cyclegan, label: "F + (M→F), CycleGAN", train_on: [target, mapped]}
  target_mapped_md_cyclegan: {<<: *md_cyclegan, label: "F + (M→F), MD-CycleGAN", train_on: [target, mapped]}

  target_source: {label: F + M, method: source_only, train_on: [target, source]}
  all_acal_paper: {<<: *acal, label: "F + M + (M→F), ACAL", train_on: [target, source, mapped]}
  all_cyclegan: {<<: *cyclegan, label: "F + M + (M→F), CycleGAN", train_on: [target, source, mapped]}
  all_md_cyclegan: {<<: *md_cyclegan, label: "F + M + (M→F), MD-CycleGAN", train_on: [target, source, mapped]}
