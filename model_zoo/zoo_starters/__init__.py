"""Data only: the cards and small trained weights of the starter models."""
