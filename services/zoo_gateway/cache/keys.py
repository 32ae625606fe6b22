"""Cache keys: a SHA-256 of everything that decides an answer."""

import hashlib

import msgspec

from zoo_runtime.packing import flatten
from zoo_runtime.servable import Servable
from zooserve.release import VERSION
from zooserve.tensors import Tensors

_encode = msgspec.msgpack.Encoder(order="sorted").encode


class KeyMaker:
    """Holds the part of the key that one signature of one version shares among its calls."""

    def __init__(self, servable: Servable, signature: str, runs: str) -> None:
        """`runs` is the SavedModel's signature that `signature` is computed with."""
        manifest = servable.manifest
        # The digest covers the weights and the compiled copy; the step includes its revision.
        self._start = hashlib.sha256(
            _encode(
                (
                    VERSION,
                    manifest.digest,
                    servable.tags,
                    signature,
                    servable.engine(runs),
                    manifest.preprocessing,
                    manifest.interface,
                )
            )
        )

    def key(self, inputs: Tensors, outputs: tuple[str, ...]) -> bytes:
        digest = self._start.copy()
        digest.update(_encode((flatten(inputs), outputs)))
        return digest.digest()
