# Takes no time, and on small or noisy tables it is as good as anything.
data: {task: classification}
encoding: {missing_indicators: true, most_levels: 32}
scale: robust
model: {type: logistic}
sweep:
  space:
    model.ridge: [0.03, 0.3, 3, 30, 300]
    scale: [robust, standard]
    features: [[], [piecewise_linear: 4], [piecewise_linear: 8]]
