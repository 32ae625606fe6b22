"""Cache keys: a SHA-256 of everything that decides an answer."""

import hashlib
from importlib import metadata

import msgspec

from zoo_runtime.packing import flatten
from zoo_runtime.servable import Servable
from zooserve.tensors import Tensors

_encode = msgspec.msgpack.Encoder(order="sorted").encode


class KeyMaker:
    """Holds the part of the key that one signature of one version shares among its calls."""

    def __init__(self, servable: Servable, runs: str) -> None:
        manifest = servable.manifest
        # The digest covers the weights and the compiled copy; the step includes its revision.
        self._start = hashlib.sha256(
            _encode(
                (
                    metadata.version("zooserve"),
                    manifest.digest,
                    servable.tags,
                    servable.engine(runs),
                    manifest.preprocessing,
                    manifest.interface,
                )
            )
        )

    def key(self, signature: str, inputs: Tensors, outputs: tuple[str, ...]) -> bytes:
        digest = self._start.copy()
        digest.update(_encode((signature, flatten(inputs), outputs)))
        return digest.digest()
