# A narrow CNN, trained by Muon on digits that are distorted afresh for each batch.
data: mnist.small
augment: {shift: 2, rotate: 12, zoom: 0.12, elastic: 1, average: true}
refit: true
model:
  type: cnn
  channels: [16, 48, 96]
  optimizer: {type: muon, learning_rate: 0.07}
  schedule: linear
  epochs: 60
