"""Takes a batch to a worker, and sees that every call in it gets an answer or an error."""

import asyncio
import logging
import time
from contextlib import nullcontext
from typing import Any

from zoo_gateway.joining import Item, join, resolve, share_out
from zoo_gateway.quarantine import Quarantine, Suspect
from zoo_workers.backend import EngineHung, EngineLost, NotRun, Results, Worker
from zooserve.errors import Internal, Unavailable, ZooserveError

# The longest that a call waits for an engine to be replaced, if it has no earlier deadline.
PATIENCE_SECONDS = 120.0
# Once that has run out, the calls behind it should not each wait as long again.
_SHORT_PATIENCE_SECONDS = 1.0
_RETRY_SECONDS = 0.05

logger = logging.getLogger(__name__)

Groups = list[list[Item]]


class Courier:
    """Only the calls of a `stateless` signature may be run a second time."""

    def __init__(
        self, worker: Worker, stateless: bool, quarantine: Quarantine | None = None
    ) -> None:
        self.worker = worker
        self._stateless = stateless
        self._quarantine = quarantine or Quarantine()
        self._patience = PATIENCE_SECONDS
        self._errands: set[asyncio.Task[None]] = set()

    async def deliver(self, groups: Groups, expected_seconds: float) -> float | None:
        """Returns the engine's time, if the batch ran without a fault.

        If a joined call fails, its members run alone, so each gets its own answer or error.
        Suspects of a crash or a hang are answered later, so that they hold up no lane.
        """
        quarantine, whole = self._quarantine, groups
        if quarantine.solitude.locked():
            async with quarantine.solitude:
                pass
        if quarantine.suspects:
            groups = self._set_suspects_aside(groups, expected_seconds)
        quarantine.batches_away += 1
        try:
            groups, (outcomes, seconds) = await self._run(groups, expected_seconds)
        finally:
            quarantine.batches_away -= 1
        clean = groups == whole
        again: Groups = []
        for members, outcome in zip(groups, outcomes, strict=True):
            if isinstance(outcome, ZooserveError):
                clean = False
                again += self._handle_failure(members, outcome, len(groups) == 1, expected_seconds)
            elif len(members) == 1:
                resolve(members[0], outcome)
            else:
                share_out(members, outcome)
        if again:
            await self.deliver(_awaited(again), expected_seconds)
        return seconds if clean else None

    async def _run(self, groups: Groups, expected_seconds: float) -> tuple[Groups, Results]:
        """Offers the batch until an engine takes it. Returns those groups that had not left."""
        deadline = time.monotonic() + self._patience

        def wanted() -> bool:
            waiting = any(not item.answer.done() for members in groups for item in members)
            return waiting and time.monotonic() < deadline

        while groups:
            try:
                results = await self.worker.run(list(map(join, groups)), expected_seconds, wanted)
            except Unavailable as error:
                results = Results([error] * len(groups), 0)
            if not isinstance(first := results.outcomes[0], NotRun):
                self._patience = PATIENCE_SECONDS
                return groups, results
            if time.monotonic() >= deadline:
                self._patience = _SHORT_PATIENCE_SECONDS
                return groups, Results([Unavailable(str(first))] * len(groups), 0)
            if wanted():
                await asyncio.sleep(_RETRY_SECONDS)
            groups = _awaited(groups)
        return groups, Results([], 0)

    def _handle_failure(
        self, members: list[Item], error: ZooserveError, only_group: bool, expected_seconds: float
    ) -> Groups:
        """Returns what should be sent again at once."""
        if isinstance(error, NotRun):
            return [members]
        if len(members) > 1 and not isinstance(error, Unavailable):
            return [[item] for item in members]
        for item in members:
            if isinstance(error, EngineLost):
                suspect = self._quarantine.suspect(item.call)
                suspect.note(error, only_group and len(members) == 1 and _is_hang(error))
                if self._stateless:
                    self._send_alone(item, suspect, expected_seconds)
                    continue
            resolve(item, _for_caller(error))
        return []

    def _set_suspects_aside(self, groups: Groups, expected_seconds: float) -> Groups:
        rest: Groups = [[] for _ in groups]
        for members, others in zip(groups, rest, strict=True):
            for item in members:
                if suspect := self._quarantine.find(item.call):
                    self._send_alone(item, suspect, expected_seconds)
                else:
                    others.append(item)
        return list(filter(None, rest))

    def _send_alone(self, item: Item, suspect: Suspect, expected_seconds: float) -> None:
        errand = asyncio.create_task(self._see_through(item, suspect, expected_seconds))
        self._errands.add(errand)
        errand.add_done_callback(self._errands.discard)

    async def _see_through(self, item: Item, suspect: Suspect, expected_seconds: float) -> None:
        try:
            while not item.answer.done():
                if suspect.cleared:
                    await self.deliver([[item]], expected_seconds)
                    return
                if suspect.convicted:
                    resolve(item, suspect.refusal())
                elif suspect.trial and not suspect.trial.done():
                    either: list[asyncio.Future[Any]] = [suspect.trial, item.answer]
                    await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
                else:
                    suspect.trial = asyncio.create_task(self._try(item, suspect, expected_seconds))
                    await suspect.trial
        except Exception:  # a fault of ours must not leave the caller waiting for ever
            logger.exception("A call that ran alone failed")
            resolve(item, Internal("the server failed to run this call"))

    async def _try(self, item: Item, suspect: Suspect, expected_seconds: float) -> None:
        """Leaves the item unanswered if it should be tried again."""
        exclusive = suspect.may_crash
        async with self._quarantine.alone() if exclusive else nullcontext():
            _, (outcomes, _) = await self._run(_awaited([[item]]), expected_seconds)
        for outcome in outcomes:
            if isinstance(outcome, EngineLost):
                suspect.note(outcome, exclusive or _is_hang(outcome))
                if suspect.convicted:
                    logger.warning("A call was refused: %s", suspect.refusal())
                elif not self._stateless:
                    resolve(item, _for_caller(outcome))
                return
            if not isinstance(outcome, Unavailable):
                self._quarantine.clear(suspect)
            resolve(item, outcome)


def _awaited(groups: Groups) -> Groups:
    """Without the items whose callers have gone."""
    return list(filter(None, ([it for it in group if not it.answer.done()] for group in groups)))


def _is_hang(loss: EngineLost) -> bool:
    return isinstance(loss, EngineHung)


def _for_caller(error: ZooserveError) -> ZooserveError:
    if isinstance(error, EngineLost):
        return Unavailable(f"{error}; the call may have had effects, so it was not sent again")
    return error
