# One hidden layer learns XOR. With `--set model.hidden=[]`, the perceptron cannot.
data: {path: xor, test: none}
validation: none
model:
  type: mlp
  hidden: [4]
  activation: sigmoid
  output: sigmoid
  optimizer: {type: sgd, learning_rate: 5}
  batch_size: full
  epochs: 2000
