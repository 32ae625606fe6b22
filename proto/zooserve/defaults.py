"""Where a server listens unless told otherwise."""

HOST = "127.0.0.1"
GRPC_PORT = 8500
HTTP_PORT = 8501
DEFAULT_ADDRESS = f"{HOST}:{GRPC_PORT}"
