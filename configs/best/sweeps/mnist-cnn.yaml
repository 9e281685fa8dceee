# With momentum: chose the distortions of ../mnist-cnn.yaml.
data: {path: mnist.small, test: none}
augment: {shift: 2, rotate: 12, zoom: 0.12}
validation: {holdout: 0.4}
model: {type: cnn, epochs: 20, weight_decay: 0.005}
sweep:
  space:
    - {augment.elastic: [0, 1], model.optimizer.learning_rate: [0.15, 0.5]}
    - {augment.elastic: 1, model.weight_decay: 0.001, features: [[], [deskew]]}
