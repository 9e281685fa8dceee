# The deep CNN with more channels, where there is time for over a hundred of its epochs.
features: [whiten]
augment: {shift: 3, flip: true, cutout: 6, trivial: 0.7, cutmix: 0.5, plain_end: 0.06, average: true}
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
  epochs: 720
sweep:
  space:
    model.channels: [[48, 96, 192], [64, 128, 256]]
    model.optimizer.learning_rate: [0.04, 0.07, 0.1]
