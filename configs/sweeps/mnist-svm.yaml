# The classic search for an RBF SVM: 5 C x 5 gamma, by 3-fold cross-validation.
data: mnist.small
validation: {folds: 3}
model: {type: svm, kernel: rbf}
sweep:
  space:
    model.C: {log: [0.1, 1000], steps: 5}
    model.gamma: {log: [0.005, 0.08], steps: 5}
