# x
features: [{patches: {filters: 256, grid: 4, threshold: 1.25}}, standardize]
model: {type: svm, bandwidth: 1}
sweep:
  space:
    model.C: [3, 10]
    model.bandwidth: [1, 2]
