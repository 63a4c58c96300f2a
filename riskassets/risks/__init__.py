"""From sentences to risks: the taxonomy, the model, its calibration, mentions and counts."""
