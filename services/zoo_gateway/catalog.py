"""Routing: which loaded version answers for a name, a number or a label."""

import asyncio
import functools
import logging

from zoo_gateway.access import may_see
from zoo_gateway.gate import Held
from zoo_gateway.loaded import LoadedVersion
from zoo_gateway.trials import TrialRun
from zoo_gateway.validation import list_names
from zoo_runtime.summary import describe_role, summarize
from zoo_store.routing import Routing, Trial
from zoo_store.steering import end_trial
from zoo_workers.planner import State
from zoo_workers.reconciler import Reconciler, Record
from zoo_workers.steward import Steward
from zooserve.errors import InvalidInput, NotFound
from zooserve.tensors import RAW_SIGNATURE
from zooserve.v1 import inference_pb2 as pb

# A version's number, a label, or `None` for the live one.
Choice = int | str | None

logger = logging.getLogger(__name__)


class Catalog:
    """The not-found messages begin as TensorFlow Serving's do, since clients match on them.

    Only a gateway that serves a zoo has a `steward`.
    """

    def __init__(self, reconciler: Reconciler[LoadedVersion], steward: Steward | None) -> None:
        self.reconciler = reconciler
        self.steward = steward
        self.started = False
        self.draining = False
        self._trials: dict[str, TrialRun] = {}
        self._default: dict[str, LoadedVersion] = {}
        reconciler.on_change = self._route

    @property
    def ready(self) -> bool:
        return self.started and not self.draining and bool(self._default)

    def find(self, model: str, choice: Choice = None) -> LoadedVersion:
        if choice is None:
            found, wanted = self._default.get(model), None
        else:
            wanted = self._labelled(model, choice) if isinstance(choice, str) else choice
            found = self.reconciler.available.get(model, {}).get(wanted)
        if found:
            return found
        asked = f"Latest({model})" if wanted is None else f"Specific({model}, {wanted})"
        raise self._not_found(f"Servable not found for request: {asked}", model)

    def records(self, model: str, number: int | None = None) -> list[Record[LoadedVersion]]:
        """Every version seen since the start, newest first, or just the one named."""
        records = [
            it for it in self.reconciler.records(model) if number in (None, it.version.number)
        ]
        if not records:
            which = "any versions" if number is None else f"version {number}"
            raise self._not_found(f"Could not find {which} of model {model}", model)
        return records

    def models(self) -> list[str]:
        """Those that the caller may see."""
        return list(filter(may_see, self.reconciler.models()))

    def describe(self, model: str = "") -> list[pb.ModelInfo]:
        """The versions of one model, or of all that the caller may see."""
        names = [model] if model else filter(may_see, self.reconciler.models())
        return [self._describe(record) for name in names for record in self.records(name)]

    # A cascade overrides the others. These never reach past this server, so that no call can loop.
    find_own = find
    describe_own = describe

    def _route(self, model: str) -> None:
        """Worked out when something changes, so that a call costs one lookup."""
        self._default.pop(model, None)
        previous = self._trials.pop(model, None)
        if (live := self.reconciler.live(model)) is None:
            return
        self._default[model] = live
        trial = self._routing(model).trial
        candidate = self.reconciler.available[model].get(trial.version) if trial else None
        if trial and candidate and candidate is not live:
            if previous is None or previous.versions != (trial, live, candidate):
                stop = functools.partial(self._stop_canary, model, trial)
                previous = TrialRun(trial, live, candidate, stop)
            self._trials[model], self._default[model] = previous, previous.facade

    def _stop_canary(self, model: str, trial: Trial, reason: str) -> None:
        logger.warning("The canary %s:%d is rolled back: %s", model, trial.version, reason)
        assert self.steward is not None  # only a zoo has trials
        change = functools.partial(end_trial, trial=trial, reason=f"as a canary, {reason}")
        asyncio.get_running_loop().run_in_executor(None, self.steward.decide, model, change)

    def _routing(self, model: str) -> Routing:
        desired = self.reconciler.desired.get(model)
        return desired.routing if desired else Routing()

    def _labelled(self, model: str, label: str) -> int:
        labels = self._routing(model).labels
        if label not in labels:
            raise InvalidInput(
                f"Unrecognized servable version label: {label}; "
                f"the labels are: {list_names(labels)}"
            )
        return labels[label]

    def _not_found(self, complaint: str, model: str) -> NotFound:
        if not model:
            raise InvalidInput("Missing model name in request")
        states = [
            f"version {it.version.number} is {it.state}"
            if it.state is not State.FAILED
            else f"version {it.version.number} failed: {it.error}"
            for it in self.reconciler.records(model)[:5]
        ]
        others = filter(may_see, self.reconciler.available)
        known = "; ".join(states) or f"the models are: {list_names(others)}"
        return NotFound(f"{complaint}; {known}")

    def _describe(self, record: Record[LoadedVersion]) -> pb.ModelInfo:
        model, number = record.version.model, record.version.number
        info = pb.ModelInfo(name=model, version=number)
        if record.loaded:
            raw = record.loaded.endpoints.get(RAW_SIGNATURE)
            info = summarize(record.loaded.servable, raw.signature if raw else None)
            for name, endpoint in record.loaded.own_endpoints.items():
                info.signatures[name].cache_tiers.extend(endpoint.cache_tiers)
        info.state = "held" if isinstance(record.error, Held) else record.state
        info.reason = str(record.error or "")
        live = self.reconciler.live(model)
        describe_role(info, self._routing(model), live.servable.version.number if live else None)
        if (run := self._trials.get(model)) and run.versions[0].version == number:
            info.trial.CopyFrom(run.evidence.report())
        return info
