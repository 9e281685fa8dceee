# A curve from a linear model: stopping distance against speed and its square.
data: {path: cars, target: dist}
features: [{polynomial: {degree: 2}}]
validation: {folds: 5}
model: {type: linear}
