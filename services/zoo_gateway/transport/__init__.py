"""A gRPC server for one event loop, directly on gRPC's C core.

HTTP/2, TLS, flow control, compression and deadlines are all the core's. What this replaces is the
dispatching of `grpc.aio`, whose three tasks and four wake-ups a call cost several times what a
small model does. `grpc` does not make its binding of the core public, so only this package uses it.
"""

from zoo_gateway.transport.call import Rpc
from zoo_gateway.transport.server import Handler, Server

__all__ = ["Handler", "Rpc", "Server"]
