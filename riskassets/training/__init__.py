"""Training the shipped model. Needs the `train` extra."""

TEACHER_BASE = "sentence-transformers/all-mpnet-base-v2"
