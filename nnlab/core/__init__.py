"""The vocabulary that every other package shares: data sets, errors, progress."""
