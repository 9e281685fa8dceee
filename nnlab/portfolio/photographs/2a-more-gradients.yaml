# More filters gain a point or two, in four times as long.
features: [gradients: 1024]
augment: {flip: true, average: true}
model: {type: kernel_ridge, kernel: rbf}
sweep:
  space:
    model.ridge: [0.03]
    features: [[gradients: 512], [gradients: 1024]]
    model.bandwidth: [0.7, 1, 1.5]
