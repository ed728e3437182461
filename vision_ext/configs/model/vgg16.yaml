# The Improved ADDA paper's choice for Office-31.
defaults: [resnet50, _self_]

backbone: vgg16.tv_in1k
