# Support vector regression. Errors within epsilon standard deviations cost nothing.
data: {path: cars, target: dist}
validation: {folds: 5}
model: {type: svm, C: 3, gamma: 0.2, epsilon: 0.1}
