# The same curve as a sum of Gaussian bumps.
data: {path: cars, target: dist}
features: [{gaussian: {centers: 5}}]
validation: {folds: 5}
model: {type: linear, ridge: 0.01}
