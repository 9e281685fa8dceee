"""Tables, figures and pages, made from a run's folder alone."""
