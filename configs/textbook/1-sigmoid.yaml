# The textbook network: three sigmoid hidden layers, softmax, and plain gradient descent.
data: mnist.small
model:
  type: mlp
  hidden: [100, 100, 100]
  activation: sigmoid
  optimizer: {type: sgd, learning_rate: 0.3}
  batch_size: full
  epochs: 100
