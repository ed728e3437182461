# One trained layer on a frozen ImageNet network.
defaults: [model_family, _self_]

kind: backbone
backbone: resnet50.a1_in1k
size: 224
hidden: 0
dropout: 0.5
mapping_width: 256
