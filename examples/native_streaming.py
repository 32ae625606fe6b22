"""zooserve's asyncio client, with many rows on one stream.

Usage: python examples/native_streaming.py HOST:GRPC_PORT
"""

import asyncio
import sys

from zooserve import AsyncClient, Row, ZooserveError


async def main(address: str) -> None:
    rows = (Row({"YearsExperience": years}) for years in (5, "many", 40))
    async with AsyncClient(address) as client:
        async for reply in client.stream("salary", rows):
            if isinstance(reply, ZooserveError):  # a bad row does not end the stream
                print(f"refused: {reply}")
            else:
                print(f"salary: {reply.result:.0f} {reply.note}")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
