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
scale: minmax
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
  type: svm
  class_weight: balanced
  kernel: exponential
  C: 10.0
  gamma: scale
  epsilon: 0.1
  tolerance: 0.001
