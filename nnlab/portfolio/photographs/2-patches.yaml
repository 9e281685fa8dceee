# x
features: [{patches: {filters: 256, grid: 4, threshold: 1.25}}, standardize]
model: {type: kernel_ridge, kernel: rbf}
sweep:
  space:
    model.ridge: [0.01, 0.1]
    model.bandwidth: [1, 2]
