# Chose ../mnist-svm.yaml, which has more filters and copies than a quick sweep can afford.
data: {path: mnist.small, test: none}
features: [deskew, {patches: {filters: 64, size: 5, grid: 5}}]
validation: {folds: 4}
model: {type: svm}
sweep:
  space:
    - features.patches.size: [5, 7, 9]
      features.patches.grid: [3, 5]
      model.kernel: [rbf, linear]
    - features.patches.size: 7
      features.patches.threshold: [0, 1]
    - {features.patches.size: 7, augment.rotate: 12, augment.zoom: 0.12, augment.elastic: [0, 1], augment.copies: 3}
