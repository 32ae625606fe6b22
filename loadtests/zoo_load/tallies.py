"""What the calls of one stage came to. A worker sends this to its master, which adds them up."""

from typing import TypeVar

import msgspec

from zoo_load.latencies import Histogram, bucket_of

_MOST_ERRORS = 20
_OTHER_ERRORS = "other errors"

_Key = TypeVar("_Key")


class Second(msgspec.Struct):
    """The calls that ended in one second of a stage."""

    latencies: Histogram = {}
    failures: int = 0


class Tally(msgspec.Struct):
    """One model's calls. Failures have no latency, since a quick refusal would flatter it."""

    # Includes the calls that ended after the stage, and how long each unsent one had waited.
    latencies: Histogram = {}
    timeline: dict[int, Second] = {}
    answered: int = 0
    # Due at a fixed rate, but still waiting for a user at the end.
    unsent: int = 0
    # Calls by what went wrong. The wrong answers are among them.
    errors: dict[str, int] = {}
    wrong: int = 0
    repeated: int = 0
    caches: dict[str, int] = {}
    sites: dict[str, int] = {}
    labelled: int = 0
    agreed: int = 0
    # How many different inputs could be made, if the calls needed more.
    variety: int | None = None

    @property
    def failures(self) -> int:
        return sum(self.errors.values())

    @property
    def calls(self) -> int:
        return self.answered + self.failures

    def add_answer(self, milliseconds: float, second: int | None) -> None:
        self.answered += 1
        bucket = bucket_of(milliseconds)
        count(self.latencies, bucket)
        if second is not None:
            count(self._second(second).latencies, bucket)

    def add_failure(self, error: str, second: int | None) -> None:
        is_listed = error in self.errors or len(self.errors) < _MOST_ERRORS
        count(self.errors, error if is_listed else _OTHER_ERRORS)
        if second is not None:
            self._second(second).failures += 1

    def add_unsent(self, milliseconds: float, calls: int) -> None:
        self.unsent += calls
        count(self.latencies, bucket_of(milliseconds), calls)

    def absorb(self, other: "Tally") -> None:
        _add_counts(self.latencies, other.latencies)
        _add_counts(self.errors, other.errors)
        _add_counts(self.caches, other.caches)
        _add_counts(self.sites, other.sites)
        for place, second in other.timeline.items():
            _add_counts(self._second(place).latencies, second.latencies)
            self._second(place).failures += second.failures
        for name in ("answered", "unsent", "wrong", "repeated", "labelled", "agreed"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.variety = self.variety or other.variety

    def _second(self, place: int) -> Second:
        if place not in self.timeline:
            self.timeline[place] = Second()
        return self.timeline[place]


class Effort(msgspec.Struct):
    """How hard one generating process had to work."""

    # The share of one core that it used, and of all its machine's that anything did.
    cpu: float = 0.0
    machine_cpu: float = 0.0
    # Calls on a schedule; those sent late for want of a free user; those late although one was.
    scheduled: int = 0
    starved: int = 0
    delayed: int = 0


class Measurement(msgspec.Struct):
    seconds: float
    tallies: dict[str, Tally]
    efforts: list[Effort]
    # The first serial number that no input has had.
    next_serial: int = 0


def combine(parts: list[Measurement]) -> Measurement:
    tallies = {name: Tally() for name in parts[0].tallies}
    for part in parts:
        for name, tally in part.tallies.items():
            tallies[name].absorb(tally)
    return Measurement(
        sum(part.seconds for part in parts) / len(parts),
        tallies,
        [effort for part in parts for effort in part.efforts],
        max(part.next_serial for part in parts),
    )


def count(counts: dict[_Key, int], key: _Key, more: int = 1) -> None:
    counts[key] = counts.get(key, 0) + more


def _add_counts(counts: dict[_Key, int], others: dict[_Key, int]) -> None:
    for key, more in others.items():
        count(counts, key, more)
