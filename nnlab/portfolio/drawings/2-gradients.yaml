# Edge directions of straightened images, and their patterns.
features: [deskew, {gradients: {filters: 256, size: 5, grid: 3}}]
model: {type: kernel_ridge, kernel: rbf, bandwidth: 1.4}
sweep:
  space:
    model.ridge: [0.01]
    model.bandwidth: [1, 1.4]
    augment: [{}, {rotate: 12, zoom: 0.12, copies: 2}]
