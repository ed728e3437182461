# @package _global_
# The warped source of `vtlp`, pooled with the target.
defaults: [pooled@method, _self_]

augment:
  source_warp: [1.0, 1.2]
