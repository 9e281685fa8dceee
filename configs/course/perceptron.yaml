# The sigmoid perceptron: no hidden layer, squared error, one row at a time.
data: iris
model:
  type: mlp
  hidden: []
  output: sigmoid
  optimizer: {type: sgd, learning_rate: 0.5}
  batch_size: 1
  epochs: 500
  patience: 20    # stop when the validation error no longer falls
