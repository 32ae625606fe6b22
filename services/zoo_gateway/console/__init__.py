"""The web console, and the JSON routes that it calls."""

from collections.abc import Iterator

from zoo_gateway.gateway import Gateway
from zoo_gateway.protocols.http import Route


def console_routes(gateway: Gateway) -> Iterator[Route]:
    yield from ()
