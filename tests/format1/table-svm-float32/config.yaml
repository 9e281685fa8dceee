data:
  test: auto
  target: null
  task: auto
  image: auto
  drop: []
  categorical: []
  x_train: <4773 x 3 DataFrame given from Python>
  y_train: <4773 Series given from Python>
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
  type: svm
  class_weight: null
  kernel: rbf
  C: 10.0
  gamma: 0.1
  epsilon: 0.1
  tolerance: 0.001
