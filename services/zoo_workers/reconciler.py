"""Keeps what is loaded in step with what is on disk."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar, cast

from zoo_store.routing import Routing
from zoo_store.version import Version
from zoo_workers.desired import Desired
from zoo_workers.planner import Candidate, Plan, State
from zoo_workers.survey import take_survey
from zooserve.errors import Internal, Unavailable, ZooserveError

_LONGEST_DOUBLING = 10

logger = logging.getLogger(__name__)


class Closeable(Protocol):
    async def close(self) -> None: ...


Loaded = TypeVar("Loaded", bound=Closeable)


@dataclass(frozen=True)
class Timing:
    """With no `poll_seconds`, the disk is read only at the start and when asked."""

    poll_seconds: float | None = 1.0
    retries: int = 5
    retry_seconds: float = 60.0

    def wait(self, failures: int, error: ZooserveError) -> float:
        """Seconds until the next try. A store or a cluster that is away is tried without end."""
        if isinstance(error, Unavailable):
            return min(2.0 ** min(failures, _LONGEST_DOUBLING), self.retry_seconds)
        return self.retry_seconds if failures <= self.retries else math.inf


@dataclass
class Record(Generic[Loaded]):
    """One version's life in this server."""

    version: Version
    state: State = State.LOADING
    error: ZooserveError | None = None
    loaded: Loaded | None = None
    forced: bool = False
    failures: int = 0
    retry_at: float = math.inf


class Reconciler(Generic[Loaded]):
    """Reads `source` and the disk, asks the planner, and acts. Use it from one event loop.

    `load` is given the model's routing and its live version. `on_change` is told of any model
    whose versions or routing may have changed.
    """

    def __init__(
        self,
        source: Callable[[], Mapping[str, Desired]],
        load: Callable[[Version, Routing, Loaded | None], Awaitable[Loaded]],
        timing: Timing,
    ) -> None:
        self.desired: Mapping[str, Desired] = {}
        # The versions that take calls, newest first.
        self.available: dict[str, dict[int, Loaded]] = {}
        self.on_change: Callable[[str], None] = lambda _: None
        self._source = source
        self._load = load
        self._timing = timing
        self._records: dict[str, dict[Candidate, Record[Loaded]]] = {}
        self._live: dict[str, Loaded] = {}
        self._seen: set[tuple[str, Candidate]] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        self._stepping = asyncio.Lock()
        self._changed = asyncio.Event()
        self._complaint = ""

    def models(self) -> list[str]:
        return sorted(name for name, records in self._records.items() if records)

    def live(self, model: str) -> Loaded | None:
        """The newest version that the policy allows or, until one has loaded, the last live."""
        return self._live.get(model)

    def records(self, model: str) -> list[Record[Loaded]]:
        """One per version seen since the start, newest first: the one that serves, or the last."""
        lives = sorted(self._records.get(model, {}).values(), key=lambda it: it.loaded is not None)
        by_number = {record.version.number: record for record in lives}
        return [by_number[number] for number in sorted(by_number, reverse=True)]

    async def settle(self, models: set[str] | None = None) -> None:
        """Act at once, and return when each model, or each one named, serves or has failed."""
        while True:
            was_moving = self._is_moving(models)
            await self._step(patient=False)
            if self._is_moving(models):
                await asyncio.wait(self._tasks, return_when=asyncio.FIRST_COMPLETED)
            elif not was_moving:  # else the step may have planned from states that have passed
                return

    def _is_moving(self, models: set[str] | None) -> bool:
        return any(
            record.state in (State.LOADING, State.UNLOADING)
            for name, records in self._records.items()
            if models is None or name in models
            for record in records.values()
        )

    async def watch(self) -> None:
        """Follow the disk until cancelled."""
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), self._timing.poll_seconds)
            self._changed.clear()
            await self._step(patient=self._timing.poll_seconds is not None)

    async def close(self) -> None:
        """Drain and unload everything."""
        for task in self._tasks:
            if task.get_name() == "load":
                task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        lives = [record for records in self._records.values() for record in records.values()]
        await asyncio.gather(*(self._unload(record) for record in lives if record.loaded))

    async def _step(self, patient: bool) -> None:
        """`patient`: act only on what two polls agree on, as files may be on their way."""
        async with self._stepping:
            states = {name: self._states(name) for name in self._records}
            refused = {name: self._unforced_failures(name) for name in self._records}
            try:
                self.desired, plans, troubles = await asyncio.to_thread(
                    take_survey, self._source, states, refused
                )
            except (OSError, ZooserveError) as error:
                self._complain(f"Cannot read the models, so nothing changes: {error}")
                return
            self._complain("\n".join(troubles))
            seen, self._seen = self._seen, set()
            for name, (steps, versions) in plans.items():
                self._seen |= {(name, it) for it in (*steps.load, *steps.unload)}
                if patient:
                    steps = Plan(*([it for it in side if (name, it) in seen] for side in steps))
                self._act(name, steps, versions)

    def _act(self, model: str, steps: Plan, versions: Mapping[int, Version]) -> None:
        records = self._records.setdefault(model, {})
        for candidate in steps.load:
            failures = records[candidate].failures if candidate in records else 0
            records[candidate] = Record(versions[candidate.number], failures=failures)
            self._spawn("load", self._bring_up(records[candidate]))
        for candidate in steps.unload:
            records[candidate].state = State.UNLOADING
            self._spawn("unload", self._unload(records[candidate]))
        self._publish(model)

    def _states(self, model: str) -> dict[Candidate, State]:
        """A failure whose retry is due counts as never tried."""
        now = time.monotonic()
        return {
            candidate: record.state
            for candidate, record in self._records[model].items()
            if record.state is not State.FAILED or record.retry_at > now
        }

    def _unforced_failures(self, model: str) -> set[Candidate]:
        return {key for key, it in self._records[model].items() if it.error and not it.forced}

    async def _bring_up(self, record: Record[Loaded]) -> None:
        model = record.version.model
        routing = self.desired[model].routing
        record.forced = record.version.number in routing.approved
        try:
            record.loaded = await self._load(record.version, routing, self.live(model))
            record.state = State.AVAILABLE
        except Exception as error:  # whatever one version does, the others keep serving
            known = isinstance(error, ZooserveError)
            record.error = error if isinstance(error, ZooserveError) else Internal(repr(error))
            record.state = State.FAILED
            record.failures += 1
            record.retry_at = time.monotonic() + self._timing.wait(record.failures, record.error)
            logger.error("%s will not serve: %s", record.version, error, exc_info=not known)
        self._publish(model)
        self._changed.set()

    async def _unload(self, record: Record[Loaded]) -> None:
        loaded, record.loaded, record.state = record.loaded, None, State.UNLOADING
        if loaded:
            await loaded.close()
        record.state = State.UNLOADED

    def _publish(self, model: str) -> None:
        serving = {
            record.version.number: record.loaded
            for record in self._records[model].values()
            if record.state is State.AVAILABLE and record.loaded
        }
        self.available.pop(model, None)
        if serving:
            self.available[model] = serving = dict(sorted(serving.items(), reverse=True))
        allows = self.desired[model].policy.allows if model in self.desired else bool
        before = self._live.pop(model, None)
        choices = [it for number, it in serving.items() if allows(number)]
        if choices or before in serving.values():
            self._live[model] = choices[0] if choices else cast(Loaded, before)
        self.on_change(model)

    def _spawn(self, name: str, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work, name=name)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def _complain(self, complaint: str) -> None:
        """Say each trouble once, not at every poll."""
        if complaint and complaint != self._complaint:
            logger.warning("%s", complaint)
        self._complaint = complaint
