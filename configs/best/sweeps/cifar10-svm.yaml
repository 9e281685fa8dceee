# Chose ../cifar10-svm.yaml, which has more filters and copies than a quick sweep can afford.
data: {path: cifar10-small, test: none}
features: [{patches: {filters: 256, size: 5, grid: 4}}, standardize]
augment: {flip: true, average: true}
validation: {holdout: 0.4}
model: {type: svm}
sweep:
  space:
    - features.patches.threshold: [0.25, 0.75, 1.25]
      features.patches.size: [5, 6]
      model.gamma: [0.00001, 0.00004]
    - {features.patches.threshold: 1.25, model.gamma: 0.00004, augment.shift: 2, augment.copies: 3}
    - {features.patches.threshold: 1.25, model.gamma: 0.00004, augment.zoom: 0.2, augment.copies: 3}
