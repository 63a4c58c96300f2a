"""Financial sentiment: a pre-trained encoder, adapted to financial text and fine-tuned on labelled sentences."""
