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
- patches:
    filters: 260
    size: 2
    grid: 1
    threshold: 0.25
- standardize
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
  type: mlp
  class_weight: null
  optimizer:
    type: adam
    learning_rate: 0.001
    beta1: 0.9
    beta2: 0.999
  schedule: constant
  batch_size: 8
  epochs: 30
  patience: null
  hidden: [7, 19]
  activation: relu
  output: auto
  batch_norm: true
  dropout:
    input: 0.1
    hidden: 0.1
  weight_decay: 0.0
  max_norm: null
  label_smoothing: 0.0
