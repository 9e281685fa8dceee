# 27 networks by successive halving: only the most promising train to the end.
data: mnist.small
model: {type: mlp, optimizer: adam, epochs: 27}
sweep:
  strategy: halving
  space:
    model.hidden: [[128], [256, 128], [512]]
    model.optimizer.learning_rate: [0.0003, 0.001, 0.003]
    model.dropout: [0, 0.2, 0.5]
