# Distorted afresh for each batch, but never mirrored, which would change a digit or a letter.
augment: {shift: 2, rotate: 12, zoom: 0.12, elastic: 1, average: true}
model:
  type: cnn
  channels: [16, 48, 96]
  optimizer: {type: muon, learning_rate: 0.07}
  schedule: linear
  batch_size: 64
  epochs: 100
sweep:
  space:
    model.channels: [[16, 48, 96], [32, 64, 128]]
    model.optimizer.learning_rate: [0.04, 0.07, 0.1]
