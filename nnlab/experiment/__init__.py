"""One run: split, scale, features, fit, score, save."""
