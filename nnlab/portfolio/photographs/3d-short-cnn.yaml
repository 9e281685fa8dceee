# In a few epochs, more augmentation would only slow learning.
features: [whiten]
augment: {shift: 2, flip: true, average: true}
model:
  type: cnn
  identity_start: true
  learn_scale: false
  optimizer: {type: muon, learning_rate: 0.07, output_gain: 0.2, bias_gain: 4}
  schedule: linear
  batch_size: 64
  epochs: 40
sweep:
  space:
    model.channels: [[32, 64, 128], [48, 96, 192]]
    model.optimizer.learning_rate: [0.04, 0.07, 0.1]
