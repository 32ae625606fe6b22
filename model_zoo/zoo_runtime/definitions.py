"""The `SignatureDef`s of a version, which TensorFlow Serving's clients ask for as metadata."""

from pathlib import Path

from zoo_runtime.servable import Servable
from zooserve.descriptors import Message
from zooserve.tfserving.messages import SignatureDefMap
from zooserve.tfserving.signatures import read_definitions

_FILE = "signatures.binpb"


def signature_definitions(servable: Servable) -> dict[str, Message]:
    if servable.manifest.is_bundled:
        stored = SignatureDefMap.FromString((servable.extras / _FILE).read_bytes())
        return dict(stored.signature_def)
    return read_definitions(servable.version.path, servable.tags)


def store_definitions(servable: Servable, extras: Path) -> None:
    """For a bundle, which has no SavedModel to read them from."""
    definitions = SignatureDefMap(signature_def=signature_definitions(servable))
    (extras / _FILE).write_bytes(definitions.SerializeToString(deterministic=True))
