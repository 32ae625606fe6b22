"""What the users send: samples, made up or read, each marked so that no cache has seen it."""
