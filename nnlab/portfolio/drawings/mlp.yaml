# A network on fixed features.
features: [deskew, {patches: {filters: 128, size: 7, grid: 5, threshold: 1}}, standardize]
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
sweep:
  space:
    model.hidden: [[512], [1024], [512, 512]]
    model.dropout.input: [0.1, 0.2, 0.4]
    augment: [{}, {shift: 1, zoom: 0.12}]
