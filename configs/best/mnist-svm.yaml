# Patch features of straightened digits, with turned and stretched virtual examples.
data: mnist.small
features: [deskew, {patches: {filters: 256, size: 7, grid: 5, threshold: 1}}]
augment: {rotate: 12, zoom: 0.12, copies: 4}
refit: true
model: {type: svm}
