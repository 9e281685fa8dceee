# The embeddings were learnt from other pictures: outside data, which a course may forbid.
features: [pretrained]
model: {type: kernel_ridge, kernel: rbf}
sweep:
  space:
    model.ridge: [0.01, 0.1, 1]
    model.kernel: [rbf, exponential]
    model.bandwidth: [0.7, 1, 2]
