# The parts are added one by one, to a single warp and then to random draws.
# The recogniser takes 690 steps in every row.
title: What the discriminators, the cycle and the U-Net add, without target transcripts
method: acal
target_channel: room_telephone  # With target_channel=null, the shift is that of AN4's women alone.
target_labels: 0

rows:
  fixed:
    label: One searched warp
    method: {generators: warp_only, generator_lr: 0, pseudo_labels_after: 0.2}
    adapt.steps: 690
  fixed_discriminators:
    label: "One warp, and discriminators"
    method: {generators: warp_only}
  fixed_cycle:
    label: "One warp, discriminators and the cycle"
    method: {generators: warp_only, cycles: both, augmented: source_model, generator_every: 8}
  fixed_unet:
    label: "One warp, discriminators, the cycle and the U-Net"
    method: {generators: warped, cycles: both, augmented: source_model, generator_every: 8}
  random:
    label: Blind draws in the measured band
    method: {broad_share: 1, generator_lr: 0, pseudo_labels_after: 0.2}
    adapt.steps: 690
  random_discriminators:
    label: "Draws, and discriminators (the default)"
  random_unet:
    label: "Draws, discriminators and the U-Net"
    method: {generators: drawn_unet}
  random_cycle:
    label: "Draws, discriminators and the cycle"
    method: {cycles: both, augmented: source_model, generator_every: 8}
  random_unet_cycle:
    label: "Draws, discriminators, the U-Net and the cycle"
    method: {generators: drawn_unet, cycles: both, augmented: source_model, generator_every: 8}
