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
  type: linear
  class_weight: null
  optimizer:
    type: sgd
    learning_rate: 0.1
  schedule: constant
  batch_size: full
  epochs: 8
  patience: null
  ridge: 0.0
  solver: gradient_descent
