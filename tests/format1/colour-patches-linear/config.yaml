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
    filters: 150
    size: 2
    grid: 2
    threshold: 0.25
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
  ridge: 1.0
  solver: closed_form
