"""Support vector machines. Read `kernels`, then `machine`, `smo` and `fitting`."""
