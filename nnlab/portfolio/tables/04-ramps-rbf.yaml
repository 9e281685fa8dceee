# On ramps, this kernel is a product over the columns, and so finds their interactions.
encoding: {missing_indicators: true, most_levels: 32}
features: [piecewise_linear]
model: {type: kernel_ridge, kernel: rbf, bandwidth: 1}
sweep:
  space:
    model.ridge: [0.01, 0.1, 1, 10]
    features: [[piecewise_linear: 6], [piecewise_linear: 16], [piecewise_linear: 32]]
    model.bandwidth: [0.6, 1, 1.5, 3]
    model.column_weights: [none, diagonal]
