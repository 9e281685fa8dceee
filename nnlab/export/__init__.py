"""A run's predictor as an ONNX graph, from raw rows to labels and probabilities."""
