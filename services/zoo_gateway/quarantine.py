"""Tells an input that brings an engine down from those that were merely there at the time.

Every input on a lost engine is a suspect, and next runs by itself. One answer clears it. If the
engine is lost twice with nothing else to blame, the input is refused for a while.
"""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from zoo_runtime.packing import pack
from zoo_workers.backend import Call, EngineHung, EngineLost
from zooserve.errors import InvalidInput

MEMORY_MINUTES = 10
# One loss could be a kill from outside.
_LOSSES_TO_CONVICT = 2
_LOOK_SECONDS = 0.005


@dataclass(eq=False)
class Suspect:
    digest: bytes
    forgetting: asyncio.TimerHandle
    # The clock names the batch that hangs. A crash is traced only by running nothing else.
    may_crash: bool = True
    losses: int = 0
    cleared: bool = False
    # Calls with the same input wait for this one, so that they cannot fill every lane.
    trial: asyncio.Task[None] | None = None

    def note(self, loss: EngineLost, its_doing: bool) -> None:
        self.may_crash = not isinstance(loss, EngineHung)
        self.losses += its_doing

    @property
    def convicted(self) -> bool:
        return self.losses >= _LOSSES_TO_CONVICT

    def refusal(self) -> InvalidInput:
        deed = "crashed the model's engine" if self.may_crash else "ran past the engine's timeout"
        return InvalidInput(
            f"this input {deed} repeatedly, so it is refused for up to {MEMORY_MINUTES} minutes"
        )


class Quarantine:
    """One for each worker, shared by the couriers of its signatures.

    An ordinary batch waits its turn if `solitude` is locked, and counts itself in `batches_away`.
    """

    def __init__(self) -> None:
        self.suspects: dict[bytes, Suspect] = {}
        self.solitude = asyncio.Lock()
        self.batches_away = 0

    def find(self, call: Call) -> Suspect | None:
        return self.suspects.get(_digest(call))

    def suspect(self, call: Call) -> Suspect:
        digest = _digest(call)
        if digest not in self.suspects:
            loop = asyncio.get_running_loop()
            forgetting = loop.call_later(60 * MEMORY_MINUTES, self.suspects.pop, digest)
            self.suspects[digest] = Suspect(digest, forgetting)
        return self.suspects[digest]

    def clear(self, suspect: Suspect) -> None:
        suspect.cleared = True
        suspect.forgetting.cancel()
        if self.suspects.get(suspect.digest) is suspect:
            del self.suspects[suspect.digest]

    @asynccontextmanager
    async def alone(self) -> AsyncIterator[None]:
        """Within it, no ordinary batch is with the worker."""
        async with self.solitude:
            while self.batches_away:  # noqa: ASYNC110 (an event would cost every batch)
                await asyncio.sleep(_LOOK_SECONDS)
            yield


def _digest(call: Call) -> bytes:
    digest = hashlib.sha256(repr((call.signature, call.outputs, call.alongside)).encode())
    digest.update(pack(dict(sorted(call.inputs.items()))))
    return digest.digest()
