# Appendix B of the ACAL paper. A layer is [channels, freq, time, freq stride, time stride].
defaults: [model_family, _self_]

spectrogram: {window: 320, mels: 0}  # 161 linear bins
recogniser:
  convolutions:
    - [32, 41, 11, 2, 2]
    - [32, 7, 3, 1, 1]
    - [32, 5, 3, 1, 1]
    - [32, 3, 3, 1, 1]
    - [64, 3, 3, 2, 1]
    - [64, 3, 3, 1, 1]
  gru_layers: 4
  gru_size: 1024
  dense_size: 1024
  dropout: 0.3
generator:
  convolutions: [[8, 3, 3, 1, 1], [16, 3, 3, 1, 1], [32, 3, 3, 2, 2], [64, 3, 3, 2, 2]]
  upsampling: resize
  bin_scales: true
discriminator:
  convolutions: [[8, 4, 4, 2, 2], [16, 4, 4, 2, 2], [32, 4, 4, 2, 2], [64, 4, 4, 2, 2]]
  frames: 128
