# Longer runs that chose the depth and the augmentation of ../cifar10-cnn.yaml.
data: {path: cifar10-small, test: none}
features: [whiten]
augment: {shift: 3, flip: true, cutout: 6, trivial: 0.7, average: true}
validation: {holdout: 0.25}
model:
  type: cnn
  identity_start: true
  learn_scale: false
  optimizer: {type: muon, learning_rate: 0.1, output_gain: 0.2, bias_gain: 4}
  schedule: linear
  batch_size: 128
  epochs: 80
sweep:
  space:
    - {model.convolutions: 2}
    - {model.channels: [[48, 128, 192]], model.epochs: 50}
    - model.convolutions: 3
      model.residual: true
      model.optimizer.learning_rate: 0.07
      augment.cutmix: 0.5
    - model.convolutions: 3
      model.residual: true
      model.optimizer.learning_rate: 0.07
      augment.trivial: 1
      augment.cutout: 10
      augment.zoom: 0.15
