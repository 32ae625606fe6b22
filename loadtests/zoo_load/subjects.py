"""A model under test, as the server describes it."""

from typing import Self

import msgspec

from zooserve.errors import InvalidInput
from zooserve.tensors import DEFAULT_SIGNATURE, RAW_SIGNATURE, Signature
from zooserve.v1 import inference_pb2 as pb
from zooserve.v1.tensors import decode_signature


class Column(msgspec.Struct, frozen=True):
    """The range that training saw, or the only values that the model accepts."""

    low: float
    high: float
    choices: tuple[str, ...]


class Subject(msgspec.Struct, frozen=True):
    """Only zooserve says more of a model than its signature."""

    name: str
    signature: Signature
    version: str = ""
    preprocessing: str = ""
    labels: tuple[str, ...] = ()
    columns: dict[str, Column] = {}
    # Whether equal inputs must get equal answers.
    repeatable: bool = True

    @classmethod
    def of(cls, info: pb.ModelInfo, *, as_tensors: bool = False) -> Self:
        """A model is called as its users would, through `raw`, unless it is given tensors."""
        preprocessing = "" if as_tensors else info.preprocessing
        name = RAW_SIGNATURE if preprocessing else DEFAULT_SIGNATURE
        if name not in info.signatures:
            raise InvalidInput(f"{info.name} has no {name} signature to call")
        columns = {
            column: Column(it.low, it.high, tuple(it.choices))
            for column, it in info.signatures[name].inputs.items()
        }
        return cls(
            info.name,
            decode_signature(info.signatures[name]),
            str(info.version),
            preprocessing,
            tuple(info.labels),
            columns,
            is_pure(info),
        )

    @property
    def signature_name(self) -> str:
        return RAW_SIGNATURE if self.preprocessing else DEFAULT_SIGNATURE


def is_pure(info: pb.ModelInfo) -> bool:
    """What is safe to cache has neither side effects nor randomness."""
    return info.signatures.get(DEFAULT_SIGNATURE, pb.SignatureInfo()).caching.on
