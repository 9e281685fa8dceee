# Compares features for ../cifar10-svm.yaml, which has more filters than a quick sweep can afford.
data: {path: cifar10-small, test: none}
features: [gradients]
augment: {flip: true, average: true}
model: {type: kernel_ridge, kernel: rbf, ridge: 0.03}
sweep:
  space:
    - features.gradients.filters: [256, 512]
    - {augment.zoom: 0.2, augment.copies: 3}
