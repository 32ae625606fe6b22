"""The two ways to run a signature: TensorFlow, and the compiled LiteRT copy."""
