# With momentum, at about equal cost: the default CNN for longer, or a wider one.
data: {path: cifar10-small, test: none}
augment: {shift: 3, flip: true, cutout: 8, average: true}
model: {type: cnn}
sweep:
  space:
    - {model.epochs: 120, model.weight_decay: 0.005}
    - {model.epochs: 60, model.weight_decay: 0.01, model.channels: [[48, 96, 192]]}
