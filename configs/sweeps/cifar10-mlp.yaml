# A random search over networks on principal components. First: nnlab data get cifar10-small
data: cifar10-small
features: [{pca: {whiten: true}}]
model: {type: mlp, optimizer: adam, schedule: cosine, epochs: 30}
sweep:
  strategy: random  # or tpe, with Optuna installed
  trials: 20
  space:
    features.pca.components: [50, 100]
    model.hidden: [[256], [512, 256]]
    model.optimizer.learning_rate: {log: [0.0003, 0.01]}
    model.dropout: {linear: [0, 0.6]}
