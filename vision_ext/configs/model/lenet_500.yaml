# The LeNet of the ADDA papers, with a hidden layer of 500.
defaults: [model_family, _self_]

hidden: 500
