# Learnt cosines let it bend sharply along a column.
encoding: {missing_indicators: true, most_levels: 32}
scale: robust
model:
  type: mlp
  embedding: {frequency: 0.3}
  hidden: [128, 128]
  activation: silu
  dropout: 0.15
  weight_decay: 0.2
  optimizer: {type: adamw, learning_rate: 0.005, beta2: 0.95}
  schedule: one_cycle
  batch_size: 64
  epochs: 25
sweep:
  space:
    model.embedding: [none, {frequency: 0.1}, {frequency: 0.3}, {frequency: 1}]
    model.hidden: [[64], [128, 128], [256, 256]]
    model.dropout: [0, 0.15, 0.3]
    model.weight_decay: [0.02, 0.2, 1]
    model.optimizer.learning_rate: [0.002, 0.005, 0.012]
    model.epochs: [12, 40, 120]
