# @package _global_
# The varied source of `multi_condition`, pooled with the target.
defaults: [pooled@method, _self_]

augment:
  source_warp: [1.0, 1.2]
  conditions: 0.9
