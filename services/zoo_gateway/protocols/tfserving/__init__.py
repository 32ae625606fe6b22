"""TensorFlow Serving's gRPC and REST APIs."""
