# The usual SVM, but for the weights.
encoding: {missing_indicators: true, most_levels: 32}
scale: robust
model: {type: svm, bandwidth: 1.5, column_weights: diagonal, weight_ridge: 0.1}
sweep:
  space:
    model.C: [0.3, 3, 30]
    scale: [standard, robust]
    model.kernel: [rbf, exponential]
    model.bandwidth: [0.35, 0.6, 1, 1.5, 4]
    model.column_weights: [none, diagonal]
