"""The `zooserve.v1` gRPC service: its definition and generated messages."""
