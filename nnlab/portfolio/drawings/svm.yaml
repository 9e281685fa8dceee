# An SVM on the same features as the kernel ridge.
features: [deskew, {patches: {filters: 128, size: 7, grid: 5, threshold: 1}}]
model: {type: svm, bandwidth: 1}
sweep:
  space:
    model.C: [3, 10]
    model.bandwidth: [1, 2]
    model.multiclass: [one_vs_one, one_vs_rest]
