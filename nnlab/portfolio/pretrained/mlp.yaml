# A small network on the embeddings.
features: [pretrained]
model: {type: mlp, hidden: [256], dropout: {input: 0.2, hidden: 0.5}, schedule: one_cycle, epochs: 20}
sweep:
  space:
    model.hidden: [[256], [1024]]
    model.dropout.input: [0, 0.2, 0.4]
