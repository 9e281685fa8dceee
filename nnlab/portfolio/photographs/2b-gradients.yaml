# Two fixed layers of features, which come near a CNN in a fraction of its time.
features: [gradients: 256]
augment: {flip: true, average: true}
model: {type: kernel_ridge, kernel: rbf}
sweep:
  space:
    model.ridge: [0.03]
    features: [[gradients: 256], [gradients: 512]]
    model.bandwidth: [0.7, 1, 1.5]
