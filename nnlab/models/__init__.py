"""The learning algorithms. They see arrays and their own settings, nothing else."""
