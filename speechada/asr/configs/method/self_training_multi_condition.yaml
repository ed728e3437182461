# @package _global_
# Self-training beside the varied source of `multi_condition`.
defaults: [self_training@method, _self_]

augment:
  source_warp: [1.0, 1.2]
  conditions: 0.9

method:
  pseudo_labels_after: 0.3
