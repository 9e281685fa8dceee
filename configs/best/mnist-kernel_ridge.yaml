# Two layers of gradient features of straightened digits. Virtual examples add nothing to these.
data: mnist.small
features: [deskew, {gradients: {filters: 256, size: 5, grid: 3}}]
refit: true
model: {type: kernel_ridge, kernel: rbf, bandwidth: 1.4}
