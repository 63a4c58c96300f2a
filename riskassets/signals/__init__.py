"""Signals that users train on their own data: volatility, sentiment and risk2vec."""
