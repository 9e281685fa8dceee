# A wide margin gives sharper classes than least squares does.
encoding: {missing_indicators: true, most_levels: 32}
features: [piecewise_linear]
model: {type: svm, bandwidth: 1}
sweep:
  space:
    model.C: [0.3, 1.5, 8]
    features: [[piecewise_linear: 4], [piecewise_linear: 16]]
    model.kernel: [rbf, exponential]
    model.bandwidth: [0.5, 1, 2]
    model.column_weights: [none, diagonal]
