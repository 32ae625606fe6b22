"""A load generator that costs a few microseconds a call, and checks every reply."""
