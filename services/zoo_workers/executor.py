"""Runs batches for one version inside an event loop: the gateway's, or a replica's."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

from zoo_runtime.machine import core_count
from zoo_runtime.runner import Runner
from zoo_workers.backend import Call, EngineLost, NotRun, Results, Wanted
from zooserve.errors import ZooserveError
from zooserve.tensors import Tensors

# Below this, handing a batch to a thread and fighting it for the GIL costs more than it frees.
_INLINE_SECONDS = 0.002
# The loop would need an interpreter of its own, and stand still while a large one is made.
_INLINE_BYTES = 2 << 20


class Executor:
    """One thread per core, so that a busy model can use the whole machine from one process."""

    def __init__(self, runner: Runner) -> None:
        self.lanes = core_count()
        self._runner = runner
        self._inline_seconds = _INLINE_SECONDS if runner.compiled_bytes < _INLINE_BYTES else 0
        self._threads = ThreadPoolExecutor(self.lanes, "engine")

    async def run(
        self, calls: list[Call], expected_seconds: float, wanted: Wanted = lambda: True
    ) -> Results:
        if expected_seconds < self._inline_seconds and (results := self._run_compiled(calls)):
            return results
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._threads, self._run_if_wanted, calls, wanted)

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._runner.close()

    def _run_compiled(self, calls: list[Call]) -> Results | None:
        """Only a compiled copy's time is sure enough to spend on the loop.

        It has no side effects either, so a batch that it cannot finish may start over.
        """
        start = time.perf_counter()
        outcomes: list[Tensors | ZooserveError] = []
        for call in calls:
            try:
                outputs = self._runner.run_compiled(call.signature, call.inputs)
            except ZooserveError:
                return None
            if outputs is None:
                return None
            outcomes.append(outputs)
        return Results(outcomes, time.perf_counter() - start)

    def _run_if_wanted(self, calls: list[Call], wanted: Wanted) -> Results:
        if not wanted():
            raise NotRun("the model's engine was not free in time")
        return self.run_now(calls)

    def run_now(self, calls: list[Call]) -> Results:
        """In the calling thread."""
        start = time.perf_counter()
        outcomes: list[Tensors | ZooserveError] = []
        for call in calls:
            outcomes.append(self._attempt(call))
            if isinstance(outcomes[-1], (EngineLost, NotRun)):
                outcomes += [NotRun("the model's engine was lost")] * (len(calls) - len(outcomes))
                break
        return Results(outcomes, time.perf_counter() - start)

    def _attempt(self, call: Call) -> Tensors | ZooserveError:
        try:
            if call.alongside:
                return self._runner.run_together((call.signature, *call.alongside), call.inputs)
            return self._runner.run(call.signature, call.inputs, call.outputs)
        except ZooserveError as error:
            return error
