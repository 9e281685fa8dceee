# Mini-batches: a hundred steps in each epoch, where there was one.
data: mnist.small
model:
  type: mlp
  hidden: [100, 100, 100]
  activation: sigmoid
  optimizer: {type: sgd, learning_rate: 0.3}
  batch_size: 32
  epochs: 100
