# A network on patch features of straightened digits, distorted afresh for each batch.
data: mnist.small
features: [deskew, {patches: {filters: 128, size: 7, grid: 5, threshold: 1}}, standardize]
augment: {shift: 1, rotate: 12, zoom: 0.12, elastic: 0.7}
refit: true
model:
  type: mlp
  hidden: [512]
  batch_norm: true
  dropout: {input: 0.2, hidden: 0.3}
  label_smoothing: 0.2
  optimizer: {type: momentum, learning_rate: 0.3}
  schedule: one_cycle
  batch_size: 128
  epochs: 30
  weight_decay: 0.015
