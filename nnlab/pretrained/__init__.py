"""Embeddings of images by other people's models: finding them, running them, keeping results."""
