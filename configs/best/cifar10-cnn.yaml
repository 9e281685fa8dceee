# The default CNN, trained for longer on shifted, mirrored and partly hidden images.
# It needs: nnlab data get cifar10-small
data: cifar10-small
augment: {shift: 3, flip: true, cutout: 8, average: true}
refit: true
model: {type: cnn, epochs: 120, weight_decay: 0.005}
