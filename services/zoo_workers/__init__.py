"""Backends that run model versions, on Ray Serve or locally, and what keeps them loaded."""
