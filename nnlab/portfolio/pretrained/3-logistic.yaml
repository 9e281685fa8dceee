# The classes of good embeddings lie nearly flat.
data: {task: classification}
features: [pretrained]
model: {type: logistic}
sweep:
  space:
    model.ridge: [1, 10, 100, 1000]
