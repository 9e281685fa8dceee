"""Neural networks. Read `layers`, then `losses`, `optimizers` and `training`."""
