# Chose ../cifar10-mlp.yaml, which has more filters and trains for longer.
data: {path: cifar10-small, test: none}
features: [{patches: {filters: 128, grid: 4, threshold: 1.25}}, standardize]
augment: {shift: 2, flip: true, zoom: 0.15, average: true}
validation: {holdout: 0.4}
model:
  type: mlp
  hidden: [512]
  batch_norm: true
  dropout: {input: 0.2, hidden: 0.3}
  label_smoothing: 0.2
  optimizer: {type: momentum, learning_rate: 0.3}
  schedule: one_cycle
  batch_size: 128
  epochs: 20
sweep:
  space:
    model.weight_decay: [0.005, 0.03]
    model.dropout.input: [0.1, 0.5]
