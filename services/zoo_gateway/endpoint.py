"""The request core: what happens to a call between any protocol and any backend."""

import asyncio
from collections.abc import Awaitable, Sequence
from concurrent.futures import Executor
from typing import NamedTuple

from zoo_gateway import validation
from zoo_gateway.batcher import Batcher
from zoo_gateway.cache.keys import KeyMaker
from zoo_gateway.cache.tiered import Cache
from zoo_gateway.recent import RecentCalls
from zoo_runtime.pipelines.base import Pipeline
from zoo_runtime.servable import Servable
from zoo_workers.backend import Call
from zooserve.tensors import DEFAULT_SIGNATURE, NOTES, RAW_SIGNATURE, Signature, Tensors

NOT_CACHED = "off"


class Reply(NamedTuple):
    """`cache` says which tier answered, as the `zooserve.v1` response does."""

    outputs: Tensors
    cache: str
    # During a canary, this may not be the endpoint that was asked.
    answerer: "Endpoint"


class Endpoint:
    """One signature of one loaded version."""

    # In a cascade, `edge` or `cloud`: what a reply says of who answered.
    site = ""

    def __init__(self, servable: Servable, name: str, batcher: Batcher) -> None:
        served = servable.manifest.signatures[name]
        self.model = servable.version.model
        self.version = servable.version.number
        self.name = name
        self.signature: Signature = served.signature
        self.pure = not served.traits.not_cached
        self.labels = servable.manifest.interface.labels
        self.calls_in_flight = 0
        self.recent = RecentCalls()
        self._batcher = batcher
        self._batchable = not served.traits.not_batched
        self._strict_shapes = servable.manifest.task is not None
        self._cache: Cache | None = None
        self._keys = KeyMaker(servable, name)

    def use_cache(self, cache: Cache | None) -> None:
        self._cache = cache if self.pure else None

    async def predict(self, inputs: Tensors, wanted: Sequence[str] = ()) -> Reply:
        """Answer with the outputs `wanted`, or with all. Raises a `ZooserveError`."""
        are_rows = self._check(inputs)
        if wanted:
            validation.check_outputs(self.signature, wanted)
        outputs = tuple(wanted)
        self.calls_in_flight += 1
        try:
            if self._cache is None:
                result, source = await self._compute(inputs, outputs, are_rows), NOT_CACHED
            else:
                result, source = await self._cache.answer(
                    self._keys.key(self.name, inputs, outputs),
                    lambda: self._compute(inputs, outputs, are_rows),
                )
        finally:
            self.calls_in_flight -= 1
        if self.pure:
            self.recent.offer(inputs)
        return Reply(self._select(result, outputs) if outputs else result, source, self)

    async def predict_with(self, others: Sequence["Endpoint"], inputs: Tensors) -> Tensors:
        """Run once with other signatures of the version, and return outputs by qualified name."""
        self._check(inputs)
        call = Call(self.name, inputs, alongside=tuple(other.name for other in others))
        self.calls_in_flight += 1
        try:
            return await self._batcher.submit(call, joinable=False)
        finally:
            self.calls_in_flight -= 1

    def _check(self, inputs: Tensors) -> bool:
        return validation.check_tensors(self.signature, inputs, self._strict_shapes)

    def _compute(
        self, inputs: Tensors, outputs: tuple[str, ...], are_rows: bool
    ) -> Awaitable[Tensors]:
        return self._batcher.submit(Call(self.name, inputs, outputs), are_rows and self._batchable)

    def _select(self, result: Tensors, outputs: tuple[str, ...]) -> Tensors:
        return {name: result[name] for name in outputs}

    def notes(self, reply: Reply) -> list[str]:
        """Take the remarks on each row, if there are any, out of the reply's outputs."""
        return []


class RawEndpoint(Endpoint):
    """`raw`: the manifest's pipeline around `serving_default`, whose batches it shares."""

    def __init__(
        self,
        servable: Servable,
        pipeline: Pipeline,
        threads: Executor,
        batcher: Batcher,
    ) -> None:
        super().__init__(servable, DEFAULT_SIGNATURE, batcher)
        self.name = RAW_SIGNATURE
        self.signature = pipeline.signature
        self._pipeline = pipeline
        self._threads = threads

    def _check(self, inputs: Tensors) -> bool:
        validation.check_raw(self.signature, inputs)
        return True

    async def _compute(self, inputs: Tensors, outputs: tuple[str, ...], are_rows: bool) -> Tensors:
        pipeline = self._pipeline
        if pipeline.is_quick(inputs):
            calls, finish = pipeline.prepare(inputs)
        else:
            loop = asyncio.get_running_loop()
            calls, finish = await loop.run_in_executor(self._threads, pipeline.prepare, inputs)
        answers = [
            self._batcher.submit(Call(DEFAULT_SIGNATURE, it), self._batchable) for it in calls
        ]
        return finish([await answers[0]] if len(answers) == 1 else await asyncio.gather(*answers))

    def _select(self, result: Tensors, outputs: tuple[str, ...]) -> Tensors:
        return {name: result[name] for name in (*outputs, NOTES) if name in result}

    def notes(self, reply: Reply) -> list[str]:
        return [note.decode() for note in reply.outputs.pop(NOTES, ())]
