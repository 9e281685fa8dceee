# A convolutional network on handwritten digits, shifted afresh for each batch.
data: mnist.small
augment: {shift: 2}
model: {type: cnn, epochs: 10}
