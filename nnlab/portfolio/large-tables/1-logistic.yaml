# Gives a first model at once.
data: {task: classification}
encoding: {missing_indicators: true, most_levels: 32}
scale: robust
model: {type: logistic}
sweep:
  space:
    model.ridge: [1]
    features: [[], [piecewise_linear: 8]]
