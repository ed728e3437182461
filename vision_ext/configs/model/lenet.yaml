# The ACAL paper's modified LeNet: convolutions of 20 and 50 channels, dropout, and a layer of 50.
defaults: [model_family, _self_]
