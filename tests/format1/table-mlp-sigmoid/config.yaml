data:
  test: auto
  target: null
  task: auto
  image: auto
  drop: []
  categorical: []
  x_train: <48 x 3 DataFrame given from Python>
  y_train: <48 Series given from Python>
  x_test: <12 x 3 DataFrame given from Python>
  y_test: <12 Series given from Python>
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
  type: mlp
  class_weight: null
  optimizer:
    type: adam
    learning_rate: 0.001
    beta1: 0.9
    beta2: 0.999
  schedule: constant
  batch_size: 64
  epochs: 5
  patience: null
  hidden: [3, 18]
  activation: sigmoid
  output: sigmoid
  batch_norm: false
  dropout:
    input: 0.0
    hidden: 0.0
  weight_decay: 0.0
  max_norm: null
  label_smoothing: 0.0
