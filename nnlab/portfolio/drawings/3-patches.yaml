# Patch features, whose mistakes are other ones.
features: [deskew, {patches: {filters: 64, size: 7, grid: 5, threshold: 1}}]
model: {type: kernel_ridge, kernel: rbf}
sweep:
  space:
    model.ridge: [0.01]
    model.bandwidth: [1, 1.5]
    augment: [{}, {rotate: 12, zoom: 0.12, copies: 2}]
