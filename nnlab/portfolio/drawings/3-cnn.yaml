# x
augment: {shift: 2, rotate: 12, zoom: 0.12, elastic: 1}
model: {type: cnn, optimizer: muon, schedule: linear, batch_size: 128, epochs: 100}
sweep:
  space:
    model.channels: [[32, 64, 128], [48, 96, 192]]
