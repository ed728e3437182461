# @package _global_
# No training: decode under several warps, and average the most confident.
defaults: [source_only@method, _self_]

decoding:
  warps: [0.76, 0.8, 0.84, 0.88, 0.92, 0.96, 1.0, 1.04]
