"""Routing: which loaded version answers for a name, a number or a label."""

from zoo_gateway.loaded import LoadedVersion
from zoo_gateway.validation import list_names
from zoo_runtime.summary import summarize
from zoo_workers.planner import State
from zoo_workers.reconciler import Reconciler, Record
from zooserve.errors import InvalidInput, NotFound
from zooserve.tensors import RAW_SIGNATURE
from zooserve.v1 import inference_pb2 as pb

# A version's number, a label, or `None` for the newest.
Choice = int | str | None


class Catalog:
    """The not-found messages begin as TensorFlow Serving's do, since clients match on them."""

    def __init__(self, reconciler: Reconciler[LoadedVersion]) -> None:
        self.reconciler = reconciler
        self.started = False
        self.draining = False

    @property
    def ready(self) -> bool:
        return self.started and not self.draining and bool(self.reconciler.available)

    def find(self, model: str, choice: Choice = None) -> LoadedVersion:
        number = self._labelled(model, choice) if isinstance(choice, str) else choice
        versions = self.reconciler.available.get(model)
        if versions:
            if number is None:
                return next(iter(versions.values()))
            if number in versions:
                return versions[number]
        wanted = f"Latest({model})" if number is None else f"Specific({model}, {number})"
        raise self._not_found(f"Servable not found for request: {wanted}", model)

    def records(self, model: str, number: int | None = None) -> list[Record[LoadedVersion]]:
        """Every version seen since the start, newest first, or just the one named."""
        records = [
            it for it in self.reconciler.records(model) if number in (None, it.version.number)
        ]
        if not records:
            which = "any versions" if number is None else f"version {number}"
            raise self._not_found(f"Could not find {which} of model {model}", model)
        return records

    def describe(self, model: str = "") -> list[pb.ModelInfo]:
        """The versions of one model, or of all."""
        names = [model] if model else self.reconciler.models()
        return [_describe(record) for name in names for record in self.records(name)]

    def _labelled(self, model: str, label: str) -> int:
        desired = self.reconciler.desired.get(model)
        labels = desired.labels if desired else {}
        if label not in labels:
            raise InvalidInput(
                f"Unrecognized servable version label: {label}; the labels are: {list_names(labels)}"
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
        known = "; ".join(states) or f"the models are: {list_names(self.reconciler.available)}"
        return NotFound(f"{complaint}; {known}")


def _describe(record: Record[LoadedVersion]) -> pb.ModelInfo:
    info = pb.ModelInfo(name=record.version.model, version=record.version.number)
    if record.loaded:
        raw = record.loaded.endpoints.get(RAW_SIGNATURE)
        info = summarize(record.loaded.servable, raw.signature if raw else None)
    info.state, info.reason = record.state, str(record.error or "")
    return info
