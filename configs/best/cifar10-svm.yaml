# Patch features, with mirrored and stretched virtual examples.
# It needs: nnlab data get cifar10-small
data: cifar10-small
features: [{patches: {filters: 512, size: 5, grid: 4, threshold: 1.25}}, standardize]
augment: {flip: true, zoom: 0.2, copies: 3, average: true}
refit: true
model: {type: svm, gamma: 0.00002}
