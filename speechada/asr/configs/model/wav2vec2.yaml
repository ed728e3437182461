# A pretrained CTC model, with its lower layers frozen and adapters on the rest.
defaults: [pretrained_family, _self_]
