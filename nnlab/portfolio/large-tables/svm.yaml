# On as many rows as there is time for.
encoding: {missing_indicators: true, most_levels: 32}
features: [piecewise_linear: 8]
model: {type: svm, bandwidth: 1, column_weights: diagonal, weight_ridge: 0.1}
sweep:
  space:
    model.C: [1, 10]
    features: [[], [piecewise_linear: 8]]
    model.bandwidth: [0.5, 1, 2]
