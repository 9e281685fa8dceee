# A small modern network on handwritten digits.
data: mnist.small
model:
  type: mlp
  hidden: [256, 128]
  dropout: {input: 0.2, hidden: 0.3}
  optimizer: {type: adam, learning_rate: 0.003}
  schedule: cosine
  epochs: 30
