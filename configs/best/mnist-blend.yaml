# The CNN and the kernel ridge of this folder, in equal parts. Their mistakes are different ones.
data: mnist.small
refit: true
model:
  type: blend
  members:
    - weight: 0.5
      augment: {shift: 2, rotate: 12, zoom: 0.12, elastic: 1, average: true}
      model:
        type: cnn
        channels: [16, 48, 96]
        optimizer: {type: muon, learning_rate: 0.07}
        schedule: linear
        epochs: 60
    - weight: 0.5
      features: [deskew, {gradients: {filters: 256, size: 5, grid: 3}}]
      model: {type: kernel_ridge, kernel: rbf, bandwidth: 1.4}
