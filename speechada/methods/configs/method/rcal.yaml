# Eq. 5: the task loss closes the cycles, but the task loss on mapped data does not train the generators.
defaults: [cycle_family, _self_]

augmented: none
