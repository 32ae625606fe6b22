"""What `zooserve predict` asks, and what it gets."""

from typing import Any, NamedTuple

from zooserve import Client, Reply
from zooserve.v1 import inference_pb2 as pb


class Answer(NamedTuple):
    """One line of output: as a JSON object, and as the cells of a table."""

    fields: dict[str, Any]
    cells: tuple[str, ...]


class Target(NamedTuple):
    """`info` describes the live version if none was asked for, but a canary may answer too."""

    client: Client
    info: pb.ModelInfo
    version: int | None


def origin_of(reply: Reply[Any]) -> dict[str, Any]:
    return {"model": reply.model, "version": reply.version, "cache": reply.cache}
