# Dropout: no unit can rely on any other, so the network overfits less.
data: mnist.small
model:
  type: mlp
  hidden: [100, 100, 100]
  activation: relu
  optimizer: {type: momentum, learning_rate: 0.3, momentum: 0.9}
  batch_size: 32
  epochs: 100
  dropout: {input: 0.2, hidden: 0.2}
