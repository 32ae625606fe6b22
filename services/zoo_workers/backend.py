"""The interface between the gateway and whatever runs the models."""

from typing import NamedTuple, Protocol

from zoo_runtime.servable import Servable
from zoo_store.routing import Scaling
from zooserve.errors import ZooserveError
from zooserve.tensors import Tensors


class Call(NamedTuple):
    """One run of a signature. `outputs` names those needed; none means all.

    The signatures in `alongside` run in the same pass, and then all outputs have qualified names.
    """

    signature: str
    inputs: Tensors
    outputs: tuple[str, ...] = ()
    alongside: tuple[str, ...] = ()


class Results(NamedTuple):
    """Each call's outputs or error, in order, and the time that the engine spent on them."""

    outcomes: list[Tensors | ZooserveError]
    seconds: float


class Worker(Protocol):
    """One loaded version."""

    @property
    def lanes(self) -> int:
        """How many batches it can work on at once."""

    async def run(self, calls: list[Call], expected_seconds: float) -> Results:
        """Raises `Unavailable` if the worker itself is lost."""

    async def close(self) -> None:
        """Unload the version and give its memory back."""


class Backend(Protocol):
    name: str

    async def start(self) -> None:
        """Raises `Unavailable`. `load` may be called before this returns."""

    async def load(self, servable: Servable, scaling: Scaling) -> Worker:
        """Raises a `ZooserveError` that says why the version cannot serve."""

    async def close(self) -> None: ...
