"""Sweeps: search spaces, strategies, executors and the journal."""
