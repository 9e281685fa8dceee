# DINOv2's embeddings, which were learnt from other pictures: outside data, which a course may forbid.
# It needs the `pretrained` extra, and: nnlab data get cifar10-small
data: cifar10-small
features: [pretrained]
validation: {folds: 5}
model: {type: svm}
