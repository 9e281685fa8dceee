# The quick CNN for longer, with what pays then: more channels, residual blocks, GELU and CutMix.
# It needs: nnlab data get cifar10-small
data: cifar10-small
features: [whiten]
augment: {shift: 3, flip: true, cutout: 6, trivial: 0.7, cutmix: 0.5, plain_end: 0.06, average: true}
validation: {holdout: 0.02}    # a refit would take as long again
model:
  type: cnn
  channels: [48, 96, 192]
  convolutions: 3
  residual: true
  activation: gelu
  identity_start: true
  learn_scale: false
  optimizer: {type: muon, learning_rate: 0.07, output_gain: 0.2, bias_gain: 4}
  schedule: linear
  batch_size: 128
  epochs: 230
