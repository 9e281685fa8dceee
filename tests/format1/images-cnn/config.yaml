data:
  test: auto
  target: null
  task: auto
  image: auto
  drop: []
  categorical: []
  x_train: <48 x 1 x 8 x 8 ndarray given from Python>
  y_train: <48 ndarray given from Python>
  x_test: <12 x 1 x 8 x 8 ndarray given from Python>
  y_test: <12 ndarray given from Python>
scale: auto
features: []
augment:
  shift: 0
  flip: false
  rotate: 0.0
  zoom: 0.0
  elastic: 0.0
  cutout: 0
  copies: auto
  average: false
validation:
  holdout: 0.2
  folds: null
refit: false
seed: 0
memory: auto
model:
  type: cnn
  class_weight: null
  optimizer:
    type: momentum
    learning_rate: 0.3
    momentum: 0.9
    nesterov: true
  schedule: one_cycle
  batch_size: 12
  epochs: 8
  patience: null
  hidden: [5]
  activation: relu
  output: auto
  batch_norm: true
  dropout:
    input: 0.0
    hidden: 0.1
  weight_decay: auto
  max_norm: null
  label_smoothing: 0.2
  channels: [4, 6]
  convolutions: 2
