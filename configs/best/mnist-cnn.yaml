# The default CNN, on digits that are distorted afresh for each batch.
data: mnist.small
augment: {shift: 2, rotate: 12, zoom: 0.12, elastic: 1, average: true}
refit: true
model: {type: cnn, epochs: 40}
