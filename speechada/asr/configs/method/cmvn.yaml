# @package _global_
# Continue on the source, with each speaker's mean and variance normalised.
defaults: [supervised_family@method, _self_]

normalise: speaker
