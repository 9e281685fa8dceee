# A deeper network and strong augmentation, which pay only in long training.
features: [whiten]
augment: {shift: 3, flip: true, cutout: 6, trivial: 1, cutmix: 0.5, average: true}
model:
  type: cnn
  convolutions: 3
  residual: true
  optimizer: {type: muon, learning_rate: 0.04}
  schedule: linear
  batch_size: 64
  epochs: 900
sweep:
  space:
    model.channels: [[32, 64, 128], [48, 96, 192]]
    model.optimizer.learning_rate: [0.04, 0.07, 0.1]
