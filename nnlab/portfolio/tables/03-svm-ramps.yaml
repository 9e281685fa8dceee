# A wide margin gives sharper classes than least squares does.
encoding: {missing_indicators: true, most_levels: 32}
features: [piecewise_linear]
model:
  type: svm
  kernel: exponential
  bandwidth: 3
  column_weights: diagonal
  weight_rounds: 1
  epsilon: 0.03
sweep:
  space:
    model.C: [3, 30]
    features: [[piecewise_linear: 4], [piecewise_linear: 16]]
    model.kernel: [rbf, exponential]
    model.bandwidth: [1, 2, 3]
    model.column_weights: [none, diagonal]
