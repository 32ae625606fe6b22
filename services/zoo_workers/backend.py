"""The interface between the gateway and whatever runs the models."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from zoo_runtime.servable import Servable
from zoo_store.routing import Scaling
from zooserve.errors import Unavailable, ZooserveError
from zooserve.tensors import Tensors

# Whether a batch is still worth starting. It may be asked from any thread.
Wanted = Callable[[], bool]


class NotRun(Unavailable):
    """No engine began the call, so it may be sent again, whatever it does."""


class EngineLost(Unavailable):
    """The engine's process ended while it had the call, which may be why."""


class EngineHung(EngineLost):
    """The engine spent longer than its limit on the call, and was ended for that."""

    def __init__(self, seconds: float) -> None:
        super().__init__(seconds)

    def __str__(self) -> str:
        return f"the model's engine did not finish within {self.args[0]:g} s, and was restarted"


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

    async def run(self, calls: list[Call], expected_seconds: float, wanted: Wanted) -> Results:
        """Raises `Unavailable` for a fault that befalls every call.

        A batch that is no longer `wanted` is dropped, as `NotRun`, unless an engine has it already.
        Then it is seen through, so that a crash or a hang can be traced to its input.
        """

    async def close(self) -> None:
        """Unload the version and give its memory back."""


class Backend(Protocol):
    name: str

    async def start(self, engine_timeout: float) -> None:
        """Raises `Unavailable`. `load` may be called before this returns.

        An engine that spends `engine_timeout` seconds on one batch is taken to hang.
        """

    async def load(self, servable: Servable, scaling: Scaling) -> Worker:
        """Raises a `ZooserveError` that says why the version cannot serve."""

    async def wait_until_lost(self) -> Unavailable:
        """Returns why, if the backend is ever gone for good. Its workers then fail every call."""

    async def close(self) -> None: ...
