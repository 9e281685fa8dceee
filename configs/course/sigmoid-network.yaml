# The classic multilayer network: sigmoids throughout, and squared error.
data: iris
model:
  type: mlp
  hidden: [8]
  activation: sigmoid
  output: sigmoid
  optimizer: {type: sgd, learning_rate: 1}
  batch_size: 8
  epochs: 1000
  patience: 30
