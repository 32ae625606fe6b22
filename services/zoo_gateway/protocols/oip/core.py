"""The protocol's operations, as plain values that gRPC and REST each put in their own form."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from zoo_gateway.answerer import Reply
from zoo_gateway.catalog import Catalog
from zoo_gateway.loaded import LoadedVersion
from zoo_workers.planner import State
from zooserve.errors import InvalidInput, NotFound, ResourceExhausted, Unavailable
from zooserve.limits import MAX_STRINGS
from zooserve.open_inference import datatype_of
from zooserve.release import VERSION
from zooserve.tensors import Array, TensorSpec, strings

_STATES = {State.AVAILABLE: "READY", State.LOADING: "LOADING", State.UNLOADING: "UNLOADING"}


class OpenInference:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog

    def server_metadata(self) -> dict[str, Any]:
        extensions = ["binary_tensor_data", "classification", "model_repository"]
        return {
            "name": "zooserve",
            "version": VERSION,
            "extensions": extensions,
        }

    def model_is_ready(self, model: str, version: str) -> bool:
        try:
            self._find(model, version)
        except (NotFound, InvalidInput, Unavailable):
            return False
        return not self.catalog.draining

    def model_metadata(self, model: str, version: str) -> dict[str, Any]:
        signature = self._find(model, version).endpoint("").signature
        serving = [it for it in self.catalog.records(model) if it.state is State.AVAILABLE]
        return {
            "name": model,
            "versions": list(map(str, sorted(it.version.number for it in serving))),
            "platform": "tensorflow_savedmodel",
            "inputs": _describe(signature.inputs),
            "outputs": _describe(signature.outputs),
        }

    def index(self, only_ready: bool) -> list[dict[str, str]]:
        return [
            {
                "name": model,
                "version": str(record.version.number),
                "state": _STATES.get(record.state, "UNAVAILABLE"),
                "reason": str(record.error or "unloaded" * (record.state is State.UNLOADED)),
            }
            for model in self.catalog.models()
            for record in self.catalog.records(model)
            if record.state is State.AVAILABLE or not only_ready
        ]

    def refuse_control(self) -> Unavailable:
        """As Triton does while it polls its repository."""
        return Unavailable("models are loaded and unloaded by changing their folders, not by call")

    async def infer(
        self,
        model: str,
        version: str,
        inputs: list[tuple[str, Array]],
        wanted: list[tuple[str, int]],
    ) -> Reply:
        """`wanted` pairs each output with how many top classes to give in its place, or 0."""
        loaded = self._find(model, version)
        if len(tensors := dict(inputs)) < len(inputs):
            raise InvalidInput("an input is given more than once")
        endpoint = loaded.endpoint_for(tensors.keys())
        reply = await endpoint.predict(tensors, [name for name, _ in wanted])
        outputs, _, answerer = reply
        for name, classes in wanted:
            if classes:
                outputs[name] = _top_classes(name, outputs[name], classes, answerer.labels)
        return reply

    def _find(self, model: str, version: str) -> LoadedVersion:
        """A version that is not a number is a label."""
        is_number = version.isascii() and version.isdigit() and len(version) < 20
        return self.catalog.find(model, int(version) if is_number else version or None)


def _describe(specs: Mapping[str, TensorSpec]) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "datatype": datatype_of(spec.dtype),
            "shape": [-1] if spec.shape is None else list(spec.shape),
        }
        for name, spec in specs.items()
    ]


def _top_classes(name: str, scores: Array, count: int, labels: tuple[str, ...]) -> Array:
    """The best classes along the last axis, each as `value:index[:label]`."""
    if count < 0 or scores.dtype.kind not in "fiu" or not scores.ndim or not scores.size:
        raise InvalidInput(f"output {name!r} cannot be given as its top {count} classes")
    rows = scores.reshape(-1, scores.shape[-1])
    if len(rows) * min(count, rows.shape[1]) > MAX_STRINGS:
        raise ResourceExhausted(f"the top classes of {name!r} would pass {MAX_STRINGS:,} strings")
    best = np.argsort(-rows.astype(np.float64), kind="stable")[:, :count]
    named = len(labels) == rows.shape[1]
    return strings(
        f"{row[index]:f}:{index}" + (f":{labels[index]}" if named else "")
        for row, indices in zip(rows, best, strict=True)
        for index in indices
    ).reshape(*scores.shape[:-1], -1)
