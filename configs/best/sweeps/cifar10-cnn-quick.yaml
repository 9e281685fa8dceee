# Short runs that chose the network and optimizer of ../cifar10-cnn-quick.yaml.
data: {path: cifar10-small, test: none}
features: [whiten]
augment: {shift: 2, flip: true}
validation: {holdout: 0.25}
model: {type: cnn, optimizer: {type: muon, learning_rate: 0.07}, schedule: linear, epochs: 10}
sweep:
  space:
    - {model.identity_start: [false, true]}
    - {model.learn_scale: false, model.optimizer.output_gain: 0.2, model.optimizer.bias_gain: 4}
    - {model.convolutions: 3, model.residual: true}
    - {model.channels: [[24, 64, 192]]}
    - {model.batch_size: 128, model.optimizer.learning_rate: 0.1, model.activation: [relu, gelu]}
