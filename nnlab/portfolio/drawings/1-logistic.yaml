# Gives a first model at once.
data: {task: classification}
max_rows: 1000
model: {type: logistic}
sweep:
  space:
    model.ridge: [10, 100]
