# Whisper, with adapters on every layer.
defaults: [whisper_family, _self_]
