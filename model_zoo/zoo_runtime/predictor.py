"""A version run in this process, exactly as a server would run it."""

from concurrent.futures import ThreadPoolExecutor
from typing import Self

from zoo_runtime.machine import core_count
from zoo_runtime.pipelines import open_pipeline
from zoo_runtime.runner import Runner
from zoo_runtime.servable import Servable
from zoo_store.version import Version
from zooserve.errors import FailedPrecondition
from zooserve.tensors import DEFAULT_SIGNATURE, Tensors, join_rows, row_count, take_rows


class Predictor:
    def __init__(self, servable: Servable) -> None:
        self.manifest = servable.manifest
        self._runner = Runner(servable)
        self._pipeline = open_pipeline(servable.manifest, servable.extras)
        self._threads = ThreadPoolExecutor(core_count())

    @classmethod
    def open(cls, version: Version) -> Self:
        manifest = version.manifest()
        if manifest is None:
            raise FailedPrecondition(f"{version} is a plain SavedModel, with no manifest")
        return cls(Servable(version, manifest, version.extras))

    def run(self, inputs: Tensors) -> Tensors:
        """Call `serving_default`, sharing the rows among the cores."""
        rows = row_count(inputs)
        share = -(-rows // core_count())
        parts = [take_rows(inputs, start, start + share) for start in range(0, rows, share)]
        return join_rows(self._run_all(parts))

    def predict(self, inputs: Tensors) -> Tensors:
        """Call `raw`."""
        if self._pipeline is None:
            raise FailedPrecondition("this model declares no preprocessing, so it has no `raw`")
        calls, finish = self._pipeline.prepare(inputs)
        return finish([self.run(calls[0])] if len(calls) == 1 else self._run_all(calls))

    def _run_all(self, calls: list[Tensors]) -> list[Tensors]:
        return list(self._threads.map(lambda it: self._runner.run(DEFAULT_SIGNATURE, it), calls))
