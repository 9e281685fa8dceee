"""The machine: compiled loops, vector registers, threads and memory."""
