# For about a minute.
features: [whiten]
augment: {shift: 3, flip: true, cutout: 6, trivial: 0.7, average: true}
model:
  type: cnn
  identity_start: true
  learn_scale: false
  optimizer: {type: muon, learning_rate: 0.1, output_gain: 0.2, bias_gain: 4}
  schedule: linear
  batch_size: 128
  epochs: 240
sweep:
  space:
    model.channels: [[32, 64, 128], [48, 96, 192]]
    model.optimizer.learning_rate: [0.04, 0.07, 0.1]
