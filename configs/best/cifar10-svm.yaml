# Two layers of gradient features, with mirrored virtual examples.
# It needs: nnlab data get cifar10-small
data: cifar10-small
features: [{gradients: {filters: 1024}}]
augment: {flip: true, average: true}
refit: true
model: {type: svm, bandwidth: 1, multiclass: one_vs_rest}
