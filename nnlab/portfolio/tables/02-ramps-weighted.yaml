# Ramps find thresholds, as trees do, and the learnt weights say which of them count.
encoding: {missing_indicators: true, most_levels: 32}
features: [piecewise_linear]
model: {type: kernel_ridge, column_weights: diagonal, weight_rounds: 1, weight_ridge: 0.1}
sweep:
  space:
    model.ridge: [0.001, 0.01, 0.1, 1]
    features: [[piecewise_linear: 6], [piecewise_linear: 16], [piecewise_linear: 32]]
    model.bandwidth: [1, 2, 5, 15]
    model.weight_rounds: [1, 2, 4]
    model.weight_ridge: [0.003, 0.02, 0.1, 1]
