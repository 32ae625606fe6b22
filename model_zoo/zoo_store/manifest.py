"""What zooserve knows about one model version: the contents of `manifest.json`."""

from pathlib import Path
from typing import Annotated, Literal, Self

import msgspec
from msgspec.structs import replace

from zoo_store.steps import Step
from zooserve.errors import FailedPrecondition
from zooserve.tensors import Signature

FORMAT = 1
# A version without its SavedModel. Having its own number stops releases that would look for one.
BUNDLE_FORMAT = 2

Precision = Literal["float32", "int8"]


class Traits(msgspec.Struct, frozen=True, kw_only=True):
    """Why each shortcut is unsafe for a signature; `None` where it is safe."""

    not_cached: str | None = None
    not_batched: str | None = None
    not_compiled: str | None = None


class CompiledCopy(msgspec.Struct, frozen=True, kw_only=True):
    """A LiteRT copy of one signature that agreed with TensorFlow on the check inputs."""

    file: str
    precision: Precision
    largest_error: float
    # Rows to run at once; above 1 only where that was faster and gave the very same bits.
    block_rows: int = 1
    # Microseconds for one check input on one thread, and the processor on which they were taken.
    litert_us: float
    tensorflow_us: float
    processor: str


class ServedSignature(msgspec.Struct, frozen=True, kw_only=True):
    """A signature of the SavedModel, and how it may be run."""

    signature: Signature
    traits: Traits
    compiled: CompiledCopy | None = None

    def without_copy(self, reason: str) -> Self:
        return replace(self, compiled=None, traits=replace(self.traits, not_compiled=reason))

    def without_batching(self, reason: str) -> Self:
        return replace(self, traits=replace(self.traits, not_batched=reason))


class Interface(msgspec.Struct, frozen=True, kw_only=True):
    """The names on which callers rely, and which a next version must therefore keep."""

    labels: tuple[str, ...] = ()
    target: str | None = None
    columns: tuple[str, ...] = ()


class Cascade(msgspec.Struct, frozen=True, kw_only=True):
    """A device asks `cloud_model` when its own top probability is below `threshold`."""

    cloud_model: str
    threshold: Annotated[float, msgspec.Meta(ge=0, le=1)]


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    """`task` is the job that trained the version; a user's own SavedModel has none."""

    format: int = FORMAT
    task: str | None = None
    architecture: str | None = None
    preprocessing: Step | None = None
    interface: Interface = Interface()
    signatures: dict[str, ServedSignature]
    # The first metric is the one by which versions are compared.
    metrics: dict[str, float] = {}
    provenance: dict[str, str] = {}
    cascade: Cascade | None = None
    digest: str = ""

    @property
    def is_bundled(self) -> bool:
        return self.format == BUNDLE_FORMAT

    def write(self, path: Path) -> None:
        path.write_bytes(msgspec.json.format(msgspec.json.encode(self)) + b"\n")


class _Header(msgspec.Struct):
    format: int


def read_manifest(path: Path) -> Manifest:
    return decode_manifest(str(path), path.read_bytes())


def decode_manifest(path: str, content: bytes) -> Manifest:
    """Raises `FailedPrecondition` if the file is damaged or from a later release."""
    try:
        found = msgspec.json.decode(content, type=_Header).format
        if found not in (FORMAT, BUNDLE_FORMAT):
            raise FailedPrecondition(
                f"{path} has format {found}, and this release reads {FORMAT} and {BUNDLE_FORMAT}: "
                "upgrade zooserve"
            )
        return msgspec.json.decode(content, type=Manifest)
    except msgspec.DecodeError as error:
        raise FailedPrecondition(f"{path} is not a valid manifest: {error}") from error
