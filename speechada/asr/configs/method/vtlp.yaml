# @package _global_
# Continue on the source, with its frequencies warped at random. It hears no target speech.
defaults: [supervised_family@method, _self_]

augment:
  source_warp: [1.0, 1.2]
