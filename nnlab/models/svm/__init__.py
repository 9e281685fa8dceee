"""Support vector machines: kernels, SMO, and one-against-one voting."""
