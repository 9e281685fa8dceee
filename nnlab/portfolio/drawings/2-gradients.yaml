# Edge directions of straightened images, and their patterns.
features: [deskew, {gradients: {filters: 128, grid: 4}}]
model: {type: kernel_ridge, kernel: rbf}
sweep:
  space:
    model.ridge: [0.01]
    model.bandwidth: [1, 1.5]
    augment: [{}, {rotate: 12, zoom: 0.12, copies: 2}]
