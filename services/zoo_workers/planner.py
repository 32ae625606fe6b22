"""Decides which versions of one model to load and unload. Pure: it touches nothing."""

from collections.abc import Callable, Collection, Iterator, Mapping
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
    """Serve the `latest` working versions that it `allows`, or all if that is `None`.

    The versions in `besides` are served as well.
    """

    latest: int | None = 1
    allows: Callable[[int], bool] = lambda _: True
    besides: frozenset[int] = frozenset()


class Plan(NamedTuple):
    load: list[Candidate]
    unload: list[Candidate]


def plan(
    numbers: Collection[int],
    identify: Callable[[int], Candidate],
    policy: Policy,
    states: Mapping[Candidate, State],
) -> Plan:
    """`numbers` are the versions in the zoo; `identify` is asked about no more than needed.

    A version that failed is passed over for the next one down. Nothing that serves is unloaded
    while a wanted version is on its way, nor in favour of one that failed.
    """
    damaged: set[int] = set()

    def working(chosen: Callable[[int], bool]) -> Iterator[Candidate]:
        for candidate in map(identify, filter(chosen, sorted(numbers, reverse=True))):
            if states.get(candidate) is State.FAILED:
                damaged.add(candidate.number)
            else:
                yield candidate

    wanted = list(islice(working(policy.allows), policy.latest))
    only_failures = bool(damaged) and not wanted
    wanted += [it for it in working(policy.besides.__contains__) if it not in wanted]
    if only_failures or any(states.get(it) is not State.AVAILABLE for it in wanted):
        return Plan([it for it in wanted if states.get(it, State.UNLOADED) is State.UNLOADED], [])
    # What was loaded before its files were damaged is still good.
    spared = {it for it in states if it in wanted or it.number in damaged}
    return Plan([], [it for it in states if states[it] is State.AVAILABLE and it not in spared])
