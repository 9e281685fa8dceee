# The network of Hinton et al. (2012), with a fifth of the pixels dropped as well.
# It needs all of MNIST: nnlab data get mnist
data: mnist
validation: none
model:
  type: mlp
  hidden: [800, 800]
  dropout: {input: 0.2, hidden: 0.5}
  max_norm: 3.873    # the paper's limit of 15 on the squared length
  optimizer: {type: momentum, learning_rate: 0.5, momentum: 0.9}
  schedule: cosine
  batch_size: 100
  epochs: 80
