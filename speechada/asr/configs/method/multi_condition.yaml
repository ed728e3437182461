# @package _global_
# Continue on the source, under random warps, rooms, noise and band limits. It hears no target speech.
defaults: [supervised_family@method, _self_]

augment:
  source_warp: [1.0, 1.2]
  conditions: 0.9
