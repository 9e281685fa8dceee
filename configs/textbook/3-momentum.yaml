# Momentum: each step follows a running average of gradients.
data: mnist.small
model:
  type: mlp
  hidden: [100, 100, 100]
  activation: sigmoid
  optimizer: {type: momentum, learning_rate: 0.3, momentum: 0.9}
  batch_size: 32
  epochs: 100
