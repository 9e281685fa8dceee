# A wider CNN on whitened images that are shifted, mirrored and partly hidden.
# It needs: nnlab data get cifar10-small
data: cifar10-small
features: [whiten]
augment: {shift: 3, flip: true, cutout: 8, average: true}
refit: true
model: {type: cnn, channels: [48, 96, 192], epochs: 60, weight_decay: 0.01}
