"""What a master and its workers tell each other, over Locust's connection."""

from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
from locust.runners import Runner

from zoo_load.plan import Plan
from zoo_load.subjects import Subject

_Message = TypeVar("_Message")


class Hello(msgspec.Struct):
    """A worker is listening."""


class Job(msgspec.Struct):
    plan: Plan
    subjects: list[Subject]
    # The test's first serial number: random, since a cache outlives a test.
    origin: int

    @property
    def cohorts(self) -> dict[str, dict[str, float]]:
        """Each kind of user, and the weights of the models that it calls."""
        if self.plan.weights:
            return {"mix": self.plan.weights}
        return {subject.name: {subject.name: 1.0} for subject in self.subjects}


class Ready(msgspec.Struct):
    """A worker has its inputs, unless there is an error."""

    error: str = ""


class Begin(msgspec.Struct):
    """The worker takes every `stride`th serial number. It answers `End` with a `Measurement`."""

    rate: float | None
    first_serial: int
    stride: int


class End(msgspec.Struct):
    pass


def tell(runner: Runner, message: msgspec.Struct, node: str | None = None) -> None:
    runner.send_message(type(message).__name__, {"packed": msgspec.msgpack.encode(message)}, node)


def listen(
    runner: Runner,
    kind: type[_Message],
    handle: Callable[[_Message, str], None],
    *,
    concurrent: bool = False,
) -> None:
    """`handle` is given each such message, and the id of the worker that it is from or for."""

    def receive(msg: Any, **_: object) -> None:
        handle(msgspec.msgpack.decode(msg.data["packed"], type=kind), msg.node_id)

    runner.register_message(kind.__name__, receive, concurrent)
