# SVMs and networks in one small sweep. Each key counts only where it applies: 6 + 2 trials.
data: mnist.small
model: {type: svm}
sweep:
  space:
    model.type: [svm, mlp]
    model.C: [1, 10, 100]
    model.gamma: [0.01, 0.03]
    model.hidden: [[64], [128]]
    model.epochs: 10
