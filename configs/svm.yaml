# A support vector machine on handwritten digits.
data: mnist.small
model:
  type: svm
  kernel: rbf     # or linear, polynomial, exponential
  C: 10           # the cost of a margin violation
  gamma: scale    # how fast similarity falls with distance
