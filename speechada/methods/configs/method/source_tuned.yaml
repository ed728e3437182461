# Continue the source model on the source corpus alone. It shows what a pretrained model gains without the target.
defaults: [supervised_family, _self_]
