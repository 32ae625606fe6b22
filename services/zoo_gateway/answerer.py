"""What every protocol calls, whether an endpoint or something that stands in front of some."""

from collections.abc import Awaitable, Sequence
from typing import NamedTuple, Protocol

from zooserve.tensors import Signature, Tensors

NOT_CACHED = "off"


class Reply(NamedTuple):
    """`cache` says which tier answered, as the `zooserve.v1` response does."""

    outputs: Tensors
    cache: str
    # During a canary or in a cascade, this may not be the one that was asked.
    answerer: "Answerer"


class Answerer(Protocol):
    """One signature of one version. It is `pure` if calling it twice does no harm."""

    model: str
    version: int
    name: str
    signature: Signature
    labels: tuple[str, ...]
    pure: bool
    # In a cascade, `edge` or `cloud`: what a reply says of who answered.
    site: str

    def predict(self, inputs: Tensors, wanted: Sequence[str] = ()) -> Awaitable[Reply]:
        """Answer with the outputs `wanted`, or with all. Raises a `ZooserveError`."""

    def notes(self, reply: Reply) -> list[str]:
        """Take the remarks on each row, if there are any, out of the reply's outputs."""


class Front:
    """Looks like the answerer behind it. A subclass gives it a `predict` of its own."""

    def __init__(self, behind: Answerer) -> None:
        self.model = behind.model
        self.version = behind.version
        self.name = behind.name
        self.signature = behind.signature
        self.labels = behind.labels
        self.pure = behind.pure
        self.site = behind.site
        self._behind = behind

    def notes(self, reply: Reply) -> list[str]:
        return self._behind.notes(reply)
