# Ramps with learnt weights, on as many centres as there is time for.
encoding: {missing_indicators: true, most_levels: 32}
features: [piecewise_linear: 8]
model: {type: kernel_ridge, centers: 4000, column_weights: diagonal, weight_ridge: 0.1}
sweep:
  space:
    model.ridge: [0.003, 0.03, 0.3]
    features: [[], [piecewise_linear: 8]]
    model.kernel: [exponential, rbf]
    model.column_weights: [diagonal, full]
