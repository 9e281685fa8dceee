# Learns which combinations of the columns count.
encoding: {missing_indicators: true, most_levels: 32}
scale: robust
model: {type: kernel_ridge, column_weights: full}
sweep:
  space:
    model.ridge: [0.001, 0.01, 0.1, 1]
    scale: [robust, standard]
    model.kernel: [exponential, laplacian]
    model.bandwidth: [1, 5]
    model.column_weights: [none, diagonal, full]
    model.weight_rounds: [1, 2, 4]
