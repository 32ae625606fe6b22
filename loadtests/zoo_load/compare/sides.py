"""The two servers of a comparison, started here or found running, and the proxy between them."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from zoo_load.compare.proxy import Proxy
from zoo_load.compare.servers import Server, zooserve
from zoo_store.version import Version
from zooserve import Client
from zooserve.addresses import Address, join_address, split_address
from zooserve.errors import FailedPrecondition, Unavailable
from zooserve.v1 import inference_pb2 as pb

# Enough for a large photo on a slow link.
_CALL_SECONDS = 120


@dataclass(frozen=True)
class Side:
    """`server` is known only for a side that was started here."""

    client: Client
    model: pb.ModelInfo
    server: Server | None

    def __str__(self) -> str:
        return f"{self.model.name}:{self.model.version}"

    def megabytes(self) -> float | None:
        return self.server.megabytes() if self.server else None


@dataclass(frozen=True)
class Sides:
    """Both the edge server and the cloud's client reach the cloud through `proxy`."""

    edge: Side
    cloud: Side
    proxy: Proxy


@dataclass(frozen=True)
class Running:
    """A server that someone else started, and the model to ask it for."""

    address: Address
    model: str


@contextmanager
def open_sides(
    edge: Version | Running,
    cloud: Version | Running,
    *,
    listen: Address,
    key: str | None,
    use_ray: bool,
) -> Iterator[Sides]:
    """A version is served from a zoo of its own, so that no other model adds to the memory."""
    with ExitStack() as stack:

        def start(version: Version, *options: str) -> Server:
            zoo = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="zooserve-")))
            stack.enter_context(version.in_use())
            (zoo / version.model).mkdir()
            (zoo / version.model / str(version.number)).symlink_to(version.path.absolute())
            env = {"ZOOSERVE_CLOUD_KEY": key} if key and "--cloud" in options else {}
            return stack.enter_context(zooserve(zoo, "--no-cache", *options, env=env))

        def connect(address: str, model: str, server: Server | None) -> Side:
            client = stack.enter_context(Client(address, timeout=_CALL_SECONDS, key=key))
            return Side(client, live_classifier(client, model), server)

        cloud_server = edge_server = None
        if isinstance(cloud, Version):
            cloud_server = start(cloud, *(() if use_ray else ("--edge",)))
            cloud = Running(split_address(cloud_server.grpc), cloud.model)
        proxy = stack.enter_context(Proxy(cloud.address, listen))
        try:
            cloud_side = connect(proxy.address, cloud.model, cloud_server)
        except Unavailable:  # its message would name the proxy
            where = join_address(cloud.address)
            raise Unavailable(f"no server answers without TLS at {where}") from None
        if isinstance(edge, Version):
            edge_server = start(edge, "--edge", "--cloud", proxy.address)
            edge_side = connect(edge_server.grpc, edge.model, edge_server)
        else:
            edge_side = connect(join_address(edge.address), edge.model, None)
        yield Sides(edge_side, cloud_side, proxy)


def live_classifier(client: Client, model: str) -> pb.ModelInfo:
    for info in client.models(model):
        if "live" in info.roles and info.preprocessing in ("photo", "digit"):
            return info
        if info.reason:
            raise FailedPrecondition(f"{model}:{info.version} is {info.state}: {info.reason}")
    raise FailedPrecondition(f"{model} has no live version that classifies images")
