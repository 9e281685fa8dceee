# Ridge regression: a penalty on the weights tames columns that say nearly the same.
data: {path: mtcars, target: mpg}
validation: {folds: 5}
model: {type: linear, ridge: 10}
