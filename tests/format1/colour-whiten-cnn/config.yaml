data:
  test: auto
  target: null
  task: auto
  image: auto
  drop: []
  categorical: []
  x_train: <30 x 3 x 9 x 10 ndarray given from Python>
  y_train: <30 ndarray given from Python>
  x_test: <12 x 3 x 9 x 10 ndarray given from Python>
  y_test: <12 ndarray given from Python>
scale: auto
features:
- whiten:
    floor: 0.3
augment:
  shift: 0
  flip: true
  rotate: 0.0
  zoom: 0.0
  elastic: 0.0
  cutout: 0
  copies: auto
  average: true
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
    type: adam
    learning_rate: 0.001
    beta1: 0.9
    beta2: 0.999
  schedule: one_cycle
  batch_size: 8
  epochs: 20
  patience: null
  hidden: []
  activation: tanh
  output: auto
  batch_norm: false
  dropout:
    input: 0.0
    hidden: 0.0
  weight_decay: auto
  max_norm: null
  label_smoothing: 0.2
  channels: [5, 17]
  convolutions: 2
