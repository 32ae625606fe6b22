"""The side of a test that starts and ends its stages, and gathers what was measured."""

from collections.abc import Callable

import gevent
from locust.runners import STATE_MISSING, MasterRunner, Runner

from zoo_load.inputs.feed import FAVOURITES
from zoo_load.swarm.messages import Begin, End, Hello, Job, Ready, listen, tell
from zoo_load.swarm.stage import WARM_UP_SECONDS
from zoo_load.tallies import Measurement, combine
from zooserve.errors import InvalidInput, Unavailable

# Locust's id for the generator that shares a process with the director.
_LOCAL = "local"


class Director:
    def __init__(self, runner: Runner, job: Job) -> None:
        self.runner = runner
        self.job = job
        self._next_serial = job.origin + FAVOURITES
        self._errors: dict[str, str] = {}
        self._taking_part: list[str] = []
        self._measurements: dict[str, Measurement] = {}
        listen(runner, Hello, lambda _, node: tell(runner, job, node))
        listen(runner, Ready, lambda it, node: self._errors.update({node: it.error}))
        listen(runner, Measurement, lambda it, node: self._measurements.update({node: it}))

    def gather(self, workers: int, check: Callable[[], None]) -> None:
        """Wait until that many are ready. `check` raises if waiting has become pointless."""
        while len(self._ready) < workers:
            if error := next(filter(None, self._errors.values()), None):
                raise InvalidInput(error)
            check()
            gevent.sleep(0.02)

    def spawn_users(self) -> None:
        self._wait_for_newcomers()
        users = self.job.plan.users * len(self.job.cohorts)
        self.runner.start(users, spawn_rate=users)
        workers = self._ready
        while self.runner.user_count < users:
            self._check_none_lost(workers)
            gevent.sleep(0.02)

    def measure(self, rate: float | None) -> Measurement:
        self.begin(rate)
        gevent.sleep(WARM_UP_SECONDS + self.job.plan.seconds)
        return self.end()

    def begin(self, rate: float | None) -> None:
        self._wait_for_newcomers()
        self._taking_part, self._measurements = self._ready, {}
        for place, node in enumerate(self._taking_part):
            tell(self.runner, Begin(rate, self._next_serial + place, len(self._taking_part)), node)

    def end(self) -> Measurement:
        nodes, self._taking_part = self._taking_part, []
        for node in nodes:
            tell(self.runner, End(), node)
        while awaited := [node for node in nodes if node not in self._measurements]:
            self._check_none_lost(awaited)
            gevent.sleep(0.02)
        measurement = combine(list(self._measurements.values()))
        self._next_serial = measurement.next_serial
        return measurement

    @property
    def is_measuring(self) -> bool:
        return bool(self._taking_part)

    @property
    def _present(self) -> list[str]:
        if not isinstance(self.runner, MasterRunner):
            return [_LOCAL]
        return [node.id for node in self.runner.clients.all if node.state != STATE_MISSING]

    @property
    def _ready(self) -> list[str]:
        return [node for node in self._present if self._errors.get(node) == ""]

    def _wait_for_newcomers(self) -> None:
        while self._ready != self._present:
            gevent.sleep(0.02)
        if not self._ready:
            raise Unavailable("every worker has left")

    def _check_none_lost(self, workers: list[str]) -> None:
        if lost := set(workers).difference(self._present):
            raise Unavailable(f"worker {min(lost)} was lost, and what it measured with it")
