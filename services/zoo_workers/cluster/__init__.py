"""The Ray Serve backend, and the one launcher through which Ray is ever started."""
