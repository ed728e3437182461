# ACAL with generators that start as the identity.
defaults: [acal_paper, _self_]

generators: warped
