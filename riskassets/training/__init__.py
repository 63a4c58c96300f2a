"""Training the shipped model. Needs the `train` extra; nothing else in the package imports torch."""
