"""A grpc.aio server that does nothing: the ceiling of any Python gRPC server."""

from collections.abc import AsyncIterator
from typing import Any

import grpc
import uvloop

from peers.hosts.plan import announce, read_plan


async def _unary(_request: bytes, _context: object) -> bytes:
    return b""


async def _stream(requests: AsyncIterator[bytes], _context: object) -> AsyncIterator[bytes]:
    async for _ in requests:
        yield b""


async def main() -> None:
    handlers: dict[str, Any] = {
        "Predict": grpc.unary_unary_rpc_method_handler(_unary),
        "PredictStream": grpc.stream_stream_rpc_method_handler(_stream),
    }
    server = grpc.aio.server(
        handlers=[grpc.method_handlers_generic_handler("zooserve.v1.Inference", handlers)]
    )
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    announce({hosted.name: {"grpc": [port]} for hosted in read_plan()})
    await server.wait_for_termination()


if __name__ == "__main__":
    uvloop.run(main())
