"""Routing on a device that has a cloud: its own models first, and the cloud's for the rest."""

import copy

from cachetools import LRUCache

from zoo_gateway.access import may_see
from zoo_gateway.cascade.adviser import Adviser
from zoo_gateway.cascade.cloud import EDGE, Cloud, live_version
from zoo_gateway.cascade.escalation import EscalatingEndpoint
from zoo_gateway.cascade.relay import RelayedVersion, version_of
from zoo_gateway.catalog import Catalog, Choice
from zoo_gateway.loaded import LoadedVersion
from zoo_store.steps.image import ImageStep
from zoo_workers.planner import State
from zoo_workers.reconciler import Reconciler, Record
from zoo_workers.steward import Steward
from zooserve.errors import NotFound, Unavailable
from zooserve.tensors import RAW_SIGNATURE
from zooserve.v1 import inference_pb2 as pb

RELAYED_ROLE = "in the cloud"
_KEPT_RELAYS = 256


class CascadeCatalog(Catalog):
    def __init__(
        self, reconciler: Reconciler[LoadedVersion], steward: Steward | None, cloud: Cloud
    ) -> None:
        super().__init__(reconciler, steward)
        self._cloud = cloud
        self._adviser = Adviser(cloud)
        self._escalating: dict[str, LoadedVersion] = {}
        self._relays: LRUCache[tuple[str, Choice], RelayedVersion] = LRUCache(_KEPT_RELAYS)

    @property
    def ready(self) -> bool:
        relays = bool(self._cloud.models) and not self._cloud.absence
        return super().ready or (self.started and not self.draining and relays)

    def find(self, model: str, choice: Choice = None) -> LoadedVersion:
        if choice is None and (found := self._escalating.get(model)):
            return found
        if model in self._default or not (versions := self._relayed(model)):
            return super().find(model, choice)
        if (info := _chosen(versions, choice)) is None:
            raise self._not_in_cloud(model, choice)
        relay = self._relays.get((model, choice))
        if relay is None or relay.info is not info:
            relay = self._relays[model, choice] = RelayedVersion(self._cloud, info, choice)
        return relay

    def records(self, model: str, number: int | None = None) -> list[Record[LoadedVersion]]:
        if not (versions := self._relayed(model)):
            return super().records(model, number)
        if number is not None and number not in versions:
            raise self._not_in_cloud(model, number)
        chosen = (info for info in versions.values() if number in (None, info.version))
        return [Record(version_of(info), State.AVAILABLE) for info in chosen]

    def describe(self, model: str = "") -> list[pb.ModelInfo]:
        described = []
        for name in [model] if model else self.models():
            relayed = [_marked(info) for info in self._relayed(name).values()]
            described += relayed or super().describe(name)
        return described

    def describe_own(self, model: str = "") -> list[pb.ModelInfo]:
        return [info for info in self.describe(model) if RELAYED_ROLE not in info.roles]

    def models(self) -> list[str]:
        relayed = (name for name in self._cloud.models if may_see(name) and self._relayed(name))
        return sorted({*super().models(), *relayed})

    def _relayed(self, model: str) -> dict[int, pb.ModelInfo]:
        """The cloud's versions of a model that the device neither has nor is loading."""
        states = {record.state for record in self.reconciler.records(model)}
        if not self.started or states - {State.UNLOADED, State.FAILED}:
            return {}
        return self._cloud.models.get(model, {})

    def _route(self, model: str) -> None:
        super()._route(model)
        self._escalating.pop(model, None)
        cascades = {}
        for number, loaded in self.reconciler.available.get(model, {}).items():
            for endpoint in loaded.own_endpoints.values():
                endpoint.site = EDGE
            if (cascade := loaded.servable.manifest.cascade) and _classifies_images(loaded):
                cascades[number] = cascade
        default = self._default.get(model)
        if default and cascades and _classifies_images(default):
            raw = EscalatingEndpoint(default.endpoint(RAW_SIGNATURE), cascades, self._adviser)
            self._escalating[model] = default.behind({RAW_SIGNATURE: raw})

    def _not_found(self, complaint: str, model: str) -> NotFound:
        error = super()._not_found(complaint, model)
        if self.reconciler.records(model) or not self.started:
            return error
        self._cloud.doubt()
        if self._cloud.absence or not self._cloud.tried.is_set():
            why = self._cloud.absence or "it has not answered yet"
            raise Unavailable(f"this device lacks {model!r}, and the cloud is away: {why}")
        return NotFound(f"{error}; the cloud has no {model!r} either")

    def _not_in_cloud(self, model: str, choice: Choice) -> NotFound:
        self._cloud.doubt()
        asked = f"Latest({model})" if choice is None else f"Specific({model}, {choice})"
        numbers = ", ".join(map(str, self._relayed(model)))
        return NotFound(f"Servable not found for request: {asked}; the cloud serves: {numbers}")


def _classifies_images(loaded: LoadedVersion) -> bool:
    return isinstance(loaded.servable.manifest.preprocessing, ImageStep)


def _chosen(versions: dict[int, pb.ModelInfo], choice: Choice) -> pb.ModelInfo | None:
    if choice is None:
        return live_version(versions)
    if isinstance(choice, str):
        return next((info for info in versions.values() if f"label {choice}" in info.roles), None)
    return versions.get(choice)


def _marked(info: pb.ModelInfo) -> pb.ModelInfo:
    marked = copy.deepcopy(info)
    marked.roles.append(RELAYED_ROLE)
    return marked
