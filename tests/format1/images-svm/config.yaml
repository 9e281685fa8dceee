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
features:
- deskew
- patches:
    filters: 4
    size: 3
    grid: 2
    threshold: 0.25
- pca:
    components: 6
    whiten: false
augment:
  shift: 1
  flip: true
  rotate: 0.0
  zoom: 0.0
  elastic: 0.0
  cutout: 0
  copies: 1
  average: true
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
  gamma: scale
  epsilon: 0.1
  tolerance: 0.001
