"""Runs batches for one version inside an event loop: the gateway's, or a replica's."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

from zoo_runtime.machine import core_count
from zoo_runtime.runner import Runner
from zoo_workers.backend import Call, Results
from zooserve.errors import ZooserveError
from zooserve.tensors import Tensors

# Below this, handing a batch to a thread and fighting it for the GIL costs more than it frees.
_INLINE_SECONDS = 0.002


class Executor:
    """One thread per core, so that a busy model can use the whole machine from one process."""

    def __init__(self, runner: Runner) -> None:
        self.lanes = core_count()
        self._runner = runner
        self._threads = ThreadPoolExecutor(self.lanes, "engine")

    async def run(self, calls: list[Call], expected_seconds: float) -> Results:
        if expected_seconds < _INLINE_SECONDS and (results := self._run_compiled(calls)):
            return results
        return await asyncio.get_running_loop().run_in_executor(self._threads, self.run_now, calls)

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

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

    def run_now(self, calls: list[Call]) -> Results:
        """In the calling thread."""
        start = time.perf_counter()
        return Results([self._attempt(call) for call in calls], time.perf_counter() - start)

    def _attempt(self, call: Call) -> Tensors | ZooserveError:
        try:
            if call.alongside:
                return self._runner.run_together((call.signature, *call.alongside), call.inputs)
            return self._runner.run(call.signature, call.inputs, call.outputs)
        except ZooserveError as error:
            return error
