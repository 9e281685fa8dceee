# Patch features of straightened images.
features: [deskew, {patches: {filters: 128, size: 7, grid: 5, threshold: 1}}]
model: {type: kernel_ridge, kernel: rbf}
sweep:
  space:
    model.ridge: [0.01, 0.1]
    model.bandwidth: [1, 2]
