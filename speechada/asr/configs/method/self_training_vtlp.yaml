# @package _global_
# Self-training beside the warped source of `vtlp`.
defaults: [self_training@method, _self_]

augment:
  source_warp: [1.0, 1.2]
