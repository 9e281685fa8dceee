# A network with identity outputs, predicting two columns at once.
data: {path: mtcars, target: [mpg, hp]}
model:
  type: mlp
  hidden: [16]
  activation: tanh
  optimizer: {type: adam, learning_rate: 0.01}
  epochs: 1000
  patience: 30
