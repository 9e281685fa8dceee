# Gives a first model at once.
data: {task: regression}
max_rows: 1000
model: {type: linear}
sweep:
  space:
    model.ridge: [10, 100]
