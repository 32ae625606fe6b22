"""Locust's users: one kind for each model, or one kind for a mix of them."""

import itertools
import math
import random

import locust
from gevent.event import Event

from zoo_load.swarm.caller import Caller
from zoo_load.swarm.schedule import Schedule
from zoo_load.swarm.stage import Stage


class Cohort:
    """What the users of one kind share in one process. Between stages, they wait."""

    def __init__(self, weights: dict[Caller, float]) -> None:
        self.users = 0
        self._callers = list(weights)
        self._thresholds = list(itertools.accumulate(weights.values()))
        self._open = Event()
        self._stage: Stage | None = None
        self._schedule: Schedule | None = None

    def begin(self, stage: Stage, rate_per_user: float | None) -> None:
        self._stage, self._schedule = stage, None
        # By the user, so that a worker's share of the rate follows its share of the users.
        if rate_per_user:
            self._schedule = Schedule(stage, lambda: rate_per_user * max(self.users, 1))
        self._open.set()

    def pause(self) -> None:
        self._open.clear()

    def count_unsent(self, stage: Stage) -> None:
        for seconds, calls in self._schedule.overdue() if self._schedule else ():
            stage.tallies[self._choose().name].add_unsent(seconds * 1000, calls)

    def call(self) -> None:
        self._open.wait()
        stage = self._stage
        due = self._schedule.wait() if self._schedule else math.inf
        if stage is None or due is None or stage.over.is_set():
            return
        stage.in_flight += 1
        try:
            self._choose().call(stage, due)
        finally:
            stage.in_flight -= 1

    def _choose(self) -> Caller:
        return random.choices(self._callers, cum_weights=self._thresholds)[0]


class ModelUser(locust.User):
    abstract = True
    cohort: Cohort

    def on_start(self) -> None:
        self.cohort.users += 1

    def on_stop(self) -> None:
        self.cohort.users -= 1

    @locust.task
    def predict(self) -> None:
        self.cohort.call()


def user_class(name: str, cohort: Cohort | None = None) -> type[locust.User]:
    """A master only counts users, so its classes need no cohort."""
    return type(name, (ModelUser,), {"cohort": cohort})
