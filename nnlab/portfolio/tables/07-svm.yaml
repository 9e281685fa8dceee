# The usual SVM.
encoding: {missing_indicators: true, most_levels: 32}
model: {type: svm, bandwidth: 1}
sweep:
  space:
    model.C: [0.3, 3, 30]
    scale: [standard, robust]
    model.kernel: [rbf, exponential]
    model.bandwidth: [0.35, 0.6, 1, 2, 4]
    model.column_weights: [none, diagonal]
