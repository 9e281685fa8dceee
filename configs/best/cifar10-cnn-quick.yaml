# The default CNN, trained once by Muon on whitened images that are changed afresh for each batch.
# It needs: nnlab data get cifar10-small
data: cifar10-small
features: [whiten]
augment: {shift: 3, flip: true, cutout: 6, trivial: 0.7, average: true}
validation: none
model:
  type: cnn
  identity_start: true
  learn_scale: false
  optimizer: {type: muon, learning_rate: 0.1, output_gain: 0.2, bias_gain: 4}
  schedule: linear
  batch_size: 128
  epochs: 48
