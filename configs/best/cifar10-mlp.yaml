# A network on patch features of images that are distorted afresh for each batch.
# It needs: nnlab data get cifar10-small
data: cifar10-small
features: [{patches: {filters: 256, grid: 4, threshold: 1.25}}, standardize]
augment: {shift: 2, flip: true, zoom: 0.15, average: true}
refit: true
model:
  type: mlp
  hidden: [512]
  batch_norm: true
  dropout: {input: 0.1, hidden: 0.3}
  label_smoothing: 0.2
  optimizer: {type: momentum, learning_rate: 0.3}
  schedule: one_cycle
  batch_size: 128
  epochs: 30
  weight_decay: 0.015
