"""Each protocol turns its messages into tensors for the core, and its replies back."""
