"""Talk to a zooserve gateway from Python. Nothing here imports TensorFlow or Ray."""

import importlib
from typing import TYPE_CHECKING, Any

from zooserve.errors import ZooserveError

if TYPE_CHECKING:
    from zooserve.client import AsyncClient, Client, Reply
    from zooserve.connection import Tls
    from zooserve.inputs import Batch, Classification, Image, Row, TextPair

__all__ = [
    "AsyncClient",
    "Batch",
    "Classification",
    "Client",
    "Image",
    "Reply",
    "Row",
    "TextPair",
    "Tls",
    "ZooserveError",
]
_MODULES = {"AsyncClient": "client", "Client": "client", "Reply": "client", "Tls": "connection"}


def __getattr__(name: str) -> Any:
    """Load gRPC and NumPy on first use, since every part of zooserve imports this package."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = _MODULES.get(name, "inputs")
    return getattr(importlib.import_module(f"{__name__}.{module}"), name)
