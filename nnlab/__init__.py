"""Train and tune kernel SVMs and neural networks from a config."""
