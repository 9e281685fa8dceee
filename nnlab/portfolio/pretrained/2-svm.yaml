# The usual SVM, on the same embeddings.
features: [pretrained]
model: {type: svm, bandwidth: 1}
sweep:
  space:
    model.C: [1, 3, 10]
    model.bandwidth: [0.7, 1, 2]
