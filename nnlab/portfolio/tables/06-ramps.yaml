# Without weights, which on few or noisy rows can be learnt wrongly.
encoding: {missing_indicators: true, most_levels: 32}
features: [piecewise_linear]
model: {type: kernel_ridge}
sweep:
  space:
    model.ridge: [0.001, 0.01, 0.1, 1]
    features: [[], [piecewise_linear: 6], [piecewise_linear: 16]]
    model.bandwidth: [0.5, 1, 2, 5]
