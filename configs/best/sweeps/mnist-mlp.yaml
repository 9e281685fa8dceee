# Chose ../mnist-mlp.yaml, which has more filters and trains for longer.
data: {path: mnist.small, test: none}
features: [deskew, {patches: {filters: 64, size: 7, grid: 5, threshold: 1}}, standardize]
augment: {shift: 1, rotate: 12, zoom: 0.12}
validation: {holdout: 0.4}
model:
  type: mlp
  hidden: [512]
  batch_norm: true
  dropout: {input: 0.2, hidden: 0.3}
  label_smoothing: 0.2
  optimizer: {type: momentum, learning_rate: 0.3}
  schedule: one_cycle
  batch_size: 128
  epochs: 20
sweep:
  space:
    model.weight_decay: [0.005, 0.03]
    augment.elastic: [0, 0.7]
