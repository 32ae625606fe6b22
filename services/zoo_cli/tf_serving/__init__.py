"""Standing in for `tensorflow_model_server`."""
