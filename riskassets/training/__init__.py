"""Training the shipped model. Needs the `train` extra."""
