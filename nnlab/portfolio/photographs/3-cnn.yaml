# x
augment: {shift: 2, flip: true}
model: {type: cnn, optimizer: muon, schedule: linear, batch_size: 128, epochs: 100}
sweep:
  space:
    model.channels: [[32, 64, 128], [48, 96, 192]]
