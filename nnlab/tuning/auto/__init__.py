"""`nnlab auto`: a sweep that picks its own trials within a time budget, and blends them."""
