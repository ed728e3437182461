# A DenseNet of 22 layers. The ACAL paper gives no size.
defaults: [model_family, _self_]

kind: densenet
dropout: 0
hidden: 0
