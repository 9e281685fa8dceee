# Least squares by gradient descent. It ends at the closed form's weights.
data: {path: cars, target: dist}
model:
  type: linear
  solver: gradient_descent
  optimizer: {type: sgd, learning_rate: 0.1}
  epochs: 200
