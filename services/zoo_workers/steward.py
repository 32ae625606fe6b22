"""A server's link to its zoo: reads the desired state, and records what the server decides."""

import functools
import logging
import threading
from collections import defaultdict
from collections.abc import Callable

from msgspec.structs import replace

from zoo_store.rollout import standing
from zoo_store.routing import Refusal, Routing
from zoo_store.version import Version
from zoo_store.zoo import BaseZoo, ReadOnlyZoo
from zoo_workers.desired import Desired
from zoo_workers.planner import Policy
from zooserve.errors import FailedPrecondition, NotFound, ZooserveError

Change = Callable[[Routing], Routing]

logger = logging.getLogger(__name__)


class Steward:
    """Every method blocks, and may be called from any thread."""

    def __init__(self, zoo: BaseZoo) -> None:
        self.zoo = zoo
        self._read_only = False
        self._last_good: dict[str, Routing] = {}
        # Decisions that the zoo has not taken, which hold in memory until it does.
        self._unrecorded: dict[str, list[Change]] = defaultdict(list)
        self._recording = threading.Lock()

    def desired(self) -> dict[str, Desired]:
        models = self.zoo.models()
        if self._last_good and not models:
            raise NotFound(f"{self.zoo} has become empty, as it does when a disk is unmounted")
        return {model: self._desire(model) for model in models}

    def decide(self, model: str, change: Change) -> None:
        """Apply a change that must hold even if the zoo is read-only or away."""
        with self._recording:
            self._unrecorded[model].append(change)
        self._record(model)

    def objection(self, version: Version, digest: str) -> str | None:
        """Why this version may not serve unless it is forced, if there is a reason."""
        model, number = version.model, version.number
        refusal = self._routing(model).refused.get(number)
        if refusal and refusal.digest != digest:
            self.decide(model, functools.partial(_set_refusal, number, None))
        return standing(self.zoo.versions(model), self._routing(model)).held.get(number)

    def refuse(self, version: Version, digest: str, reason: str) -> None:
        """Recorded, so that the verdict outlives a restart and what it was judged against."""
        refusal = Refusal(digest=digest, reason=reason)
        if self._routing(version.model).refused.get(version.number) != refusal:
            self.decide(version.model, functools.partial(_set_refusal, version.number, refusal))

    def _desire(self, model: str) -> Desired:
        self._record(model)
        versions: Callable[[], list[Version]] = functools.partial(self._versions, model)
        try:
            self._last_good[model] = self._routing(model)
        except FailedPrecondition as damage:
            versions = _raiser(damage)  # guessing could bring back a version that was rolled back
        routing = self._last_good.get(model, Routing())
        policy = Policy(allows=routing.allows_live, besides=routing.beside_live)
        return Desired(f"{self.zoo}/{model}", versions, policy, routing)

    def _versions(self, model: str) -> list[Version]:
        if versions := self.zoo.versions(model):
            return versions
        raise NotFound(f"{self.zoo}/{model} vanished while it was being read")

    def _routing(self, model: str) -> Routing:
        with self._recording:
            return self._with_unrecorded(model, self.zoo.routing(model))

    def _with_unrecorded(self, model: str, routing: Routing) -> Routing:
        for change in self._unrecorded[model]:
            routing = change(routing)
        return routing

    def _record(self, model: str) -> None:
        with self._recording:
            if self._read_only or not self._unrecorded[model]:
                return
            try:
                self.zoo.steer(model, functools.partial(self._with_unrecorded, model))
                self._unrecorded[model].clear()
            except ReadOnlyZoo:
                self._read_only = True
                logger.warning("%s is read-only: this server's decisions end with it", self.zoo)
            except (OSError, ZooserveError):
                pass  # tried again at the next poll


def _set_refusal(number: int, refusal: Refusal | None, routing: Routing) -> Routing:
    others = {key: it for key, it in routing.refused.items() if key != number}
    return replace(routing, refused=others | ({number: refusal} if refusal else {}))


def _raiser(error: ZooserveError) -> Callable[[], list[Version]]:
    def versions() -> list[Version]:
        raise error

    return versions
