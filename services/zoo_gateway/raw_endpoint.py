"""`raw`: the manifest's pipeline around `serving_default`, whose batches it shares."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from time import perf_counter, thread_time

from zoo_gateway import validation
from zoo_gateway.answerer import Reply
from zoo_gateway.averages import RecentCost
from zoo_gateway.batcher import Batcher
from zoo_gateway.endpoint import Endpoint, Plan
from zoo_gateway.joining import form_of
from zoo_gateway.tracing import PREPROCESS
from zoo_runtime.pipelines.base import Pipeline, Prepared
from zoo_runtime.servable import Servable
from zoo_workers.backend import Call
from zooserve.tensors import DEFAULT_SIGNATURE, NOTES, RAW_SIGNATURE, Tensors, row_count


class RawEndpoint(Endpoint):
    def __init__(
        self, servable: Servable, pipeline: Pipeline, threads: Executor, batcher: Batcher
    ) -> None:
        super().__init__(servable, DEFAULT_SIGNATURE, batcher)
        self.name = RAW_SIGNATURE
        self.signature = pipeline.signature
        self._pipeline = pipeline
        self._threads = threads
        self._preparing = RecentCost()

    def notes(self, reply: Reply) -> list[str]:
        return [note.decode() for note in reply.outputs.pop(NOTES, ())]

    async def in_thread(self, size: int, work: Callable[[], bytes]) -> bytes:
        """Preprocessing that is no part of a prediction, under the same bounds."""
        with self._in_queue(size):
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    def _check(self, inputs: Tensors) -> bool:
        validation.check_raw(self.signature, inputs)
        return True

    async def _compute(self, inputs: Tensors, plan: Plan) -> Tensors:
        start = perf_counter()
        if self._pipeline.is_quick(inputs):
            calls, finish = self._pipeline.prepare(inputs)
        else:
            loop = asyncio.get_running_loop()
            calls, finish = await loop.run_in_executor(self._threads, self._prepare, inputs)
        self._meter.count_stage(PREPROCESS, perf_counter() - start)
        answers = []
        for tensors in calls:
            call = Call(DEFAULT_SIGNATURE, tensors)
            answers.append(self._batcher.submit(call, form_of(call, self._batchable)))
        return finish([await answers[0]] if len(answers) == 1 else await asyncio.gather(*answers))

    def _prepare(self, inputs: Tensors) -> Prepared:
        start = thread_time()
        prepared = self._pipeline.prepare(inputs)
        self._preparing.learn(thread_time() - start)
        return prepared

    def _prepared_bytes(self, inputs: Tensors) -> int:
        return row_count(inputs) * self._pipeline.row_bytes

    def _cost(self) -> float:
        return self._preparing.seconds + super()._cost()

    def _select(self, outputs: Tensors, wanted: tuple[str, ...]) -> Tensors:
        return {name: outputs[name] for name in (*wanted, NOTES) if name in outputs}
