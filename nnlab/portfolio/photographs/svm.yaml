# An SVM on the same features as the kernel ridge.
features: [gradients: 256]
augment: {flip: true, average: true}
model: {type: svm, bandwidth: 1, multiclass: one_vs_rest}
sweep:
  space:
    model.C: [3, 10]
    model.bandwidth: [1, 2]
