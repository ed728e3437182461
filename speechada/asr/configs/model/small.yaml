# The paper's kinds of network, at a size for a CPU.
# A layer is [channels, freq, time, freq stride, time stride]; a patch is [freq, time].
defaults: [model_family, _self_]

spectrogram: {window: 400, mels: 64}
recogniser:
  patch: [2, 4]
  convolutions: [[16, 3, 3, 1, 1], [16, 3, 3, 2, 1]]
  gru_layers: 2
  gru_size: 96
  dropout: 0.1
generator:
  convolutions: [[8, 7, 3, 1, 1], [16, 5, 3, 2, 2]]
  upsampling: resize
  bin_scales: true
discriminator:
  patch: [2, 4]
  convolutions: [[16, 4, 4, 2, 2], [32, 4, 4, 2, 2]]
  frames: 64
