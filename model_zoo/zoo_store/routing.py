"""How a model's traffic is steered: the contents of `routing.json`, beside its versions."""

from typing import Annotated, Literal

import msgspec

from zooserve.errors import FailedPrecondition

ROUTING = "routing.json"


class Trial(msgspec.Struct, frozen=True, kw_only=True):
    """`version` answers `percent` of the calls as a canary or, with none, is shown copies."""

    version: int
    baseline: int
    percent: Annotated[float, msgspec.Meta(gt=0, le=100)] | None = None


class Refusal(msgspec.Struct, frozen=True, kw_only=True):
    """Why the gate turned a version away. Other content under its number gets a fresh hearing."""

    digest: str
    reason: str


class Scaling(msgspec.Struct, frozen=True, kw_only=True):
    """Replicas of each version on Ray. `cpus` and `gpus` are what each reserves."""

    min_replicas: int = 1
    max_replicas: int | None = None
    cpus: float = 0.0
    gpus: float = 0.0


class Routing(msgspec.Struct, frozen=True, kw_only=True):
    """With nothing set, the newest version that passes the gate is live."""

    format: Literal[1] = 1
    # While this is set, or a trial runs, newer versions wait.
    pinned: int | None = None
    trial: Trial | None = None
    labels: dict[str, int] = {}
    # Why each of these versions is not live, although it may be the newest.
    passed_over: dict[int, str] = {}
    refused: dict[int, Refusal] = {}
    # Versions that someone promoted with --force.
    approved: frozenset[int] = frozenset()
    scaling: Scaling = Scaling()

    @property
    def ceiling(self) -> int | None:
        """The newest version that may be live."""
        return self.trial.baseline if self.trial else self.pinned

    @property
    def beside_live(self) -> frozenset[int]:
        """The versions that take calls without being live."""
        return frozenset([*self.labels.values(), *([self.trial.version] if self.trial else [])])

    @property
    def mentioned(self) -> set[int]:
        """Numbers that a new version must not take, or it would inherit what is said of them."""
        return {
            self.ceiling or 0,
            *self.beside_live,
            *self.passed_over,
            *self.refused,
            *self.approved,
        }

    def allows_live(self, number: int) -> bool:
        on_trial = self.trial is not None and number == self.trial.version
        too_new = self.ceiling is not None and number > self.ceiling
        return not (on_trial or too_new or number in self.passed_over)

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


def decode_routing(model: str, content: bytes) -> Routing:
    try:
        return msgspec.json.decode(content, type=Routing)
    except msgspec.DecodeError as error:
        raise FailedPrecondition(f"the {ROUTING} of {model} is not valid: {error}") from error
