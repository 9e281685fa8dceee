# ReLU: gradients no longer fade on their way back through the layers.
data: mnist.small
model:
  type: mlp
  hidden: [100, 100, 100]
  activation: relu
  optimizer: {type: momentum, learning_rate: 0.3, momentum: 0.9}
  batch_size: 32
  epochs: 100
