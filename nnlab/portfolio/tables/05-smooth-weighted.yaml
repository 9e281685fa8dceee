# For smooth functions of a few of the columns.
encoding: {missing_indicators: true, most_levels: 32}
scale: robust
model: {type: kernel_ridge, kernel: rbf, bandwidth: 1.5, column_weights: diagonal, weight_ridge: 0.1}
sweep:
  space:
    model.ridge: [0.001, 0.01, 0.1, 1, 10]
    scale: [robust, standard]
    model.bandwidth: [0.5, 0.8, 1.5, 3, 6]
    model.column_weights: [none, diagonal, full]
    model.weight_rounds: [1, 2, 3]
