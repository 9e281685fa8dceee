# Gives a first model at once.
data: {task: regression}
encoding: {missing_indicators: true, most_levels: 32}
scale: robust
model: {type: linear}
sweep:
  space:
    model.ridge: [1]
    features: [[], [piecewise_linear: 8]]
