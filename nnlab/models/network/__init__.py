"""Neural networks: layers, losses, optimizers and the one training loop."""
