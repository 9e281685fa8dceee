# With momentum: chose whitening for ../cifar10-cnn.yaml, and the default weight decay.
data: {path: cifar10-small, test: none}
augment: {shift: 3, flip: true, average: true}
features: []
validation: {holdout: 0.3}
model: {type: cnn, epochs: 30, optimizer: {learning_rate: 0.3}, weight_decay: 0.005}
sweep:
  space:
    - {model.optimizer.learning_rate: [0.1, 0.3], model.weight_decay: [0.005, 0.015]}
    - {model.optimizer.learning_rate: [0.3, 0.8], model.weight_decay: [0.015, 0.04]}
    - {scale: standard}
    - {features.whiten.floor: [0.01, 0.3], model.weight_decay: 0.015}
    - features.whiten.floor: 0.01
      model.batch_size: 32
      model.optimizer.learning_rate: 0.2
      model.weight_decay: 0.01
      model.label_smoothing: 0.4
    - {augment.zoom: 0.2, augment.rotate: 8}
