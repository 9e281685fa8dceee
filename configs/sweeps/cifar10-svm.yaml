# 5 C x 5 gamma on raw pixels. First: nnlab data get cifar10-small
data: cifar10-small
validation: {folds: 3}
model: {type: svm, kernel: rbf}
sweep:
  space:
    model.C: {log: [0.1, 1000], steps: 5}
    model.gamma: {log: [0.00125, 0.02], steps: 5}
