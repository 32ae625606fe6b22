"""Decides which versions of one model to load and unload. Pure: it touches nothing."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice
from typing import NamedTuple


class State(StrEnum):
    LOADING = "loading"
    AVAILABLE = "available"
    UNLOADING = "unloading"
    UNLOADED = "unloaded"
    FAILED = "failed"


class Candidate(NamedTuple):
    """A version as it is on disk now. Rewriting its files changes the stamp."""

    number: int
    stamp: int


@dataclass(frozen=True)
class Policy:
    """Serve the `latest` working versions, or all if that is `None`, among `specific` if given."""

    latest: int | None = 1
    specific: frozenset[int] | None = None


class Plan(NamedTuple):
    load: list[Candidate]
    unload: list[Candidate]


def plan(found: Iterable[Candidate], policy: Policy, states: Mapping[Candidate, State]) -> Plan:
    """`found` is newest first, and is read no further than needed.

    A version that failed is passed over for the next one down. Nothing that serves is unloaded
    while a wanted version is on its way, nor in favour of one that failed.
    """
    failed: list[Candidate] = []

    def working() -> Iterable[Candidate]:
        for candidate in found:
            if policy.specific is None or candidate.number in policy.specific:
                if states.get(candidate) is State.FAILED:
                    failed.append(candidate)
                else:
                    yield candidate

    wanted = list(islice(working(), policy.latest))
    load = [it for it in wanted if states.get(it, State.UNLOADED) is State.UNLOADED]
    if any(states.get(it) is not State.AVAILABLE for it in wanted) or (failed and not wanted):
        return Plan(load, [])
    damaged = {it.number for it in failed}  # what was loaded before the damage is still good
    unload = [
        it
        for it, state in states.items()
        if state is State.AVAILABLE and it not in wanted and it.number not in damaged
    ]
    return Plan([], unload)
