"""risk2vec: word vectors learned from risk text, averaged into a document vector, and a small classifier."""
