"""Finding topics that no taxonomy names. `methods.py` lists the methods; `shape.py` is what they share."""
