# The classes of good embeddings lie nearly flat.
data: {task: regression}
features: [pretrained]
model: {type: linear}
sweep:
  space:
    model.ridge: [1, 10, 100, 1000]
