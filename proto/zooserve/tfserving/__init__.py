"""TensorFlow Serving's messages and files, read without TensorFlow."""
