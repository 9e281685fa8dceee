"""nnlab beside its peers. `python -m benchmarks --help` tells how to run them."""
