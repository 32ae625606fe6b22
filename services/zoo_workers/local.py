"""The backend without Ray: compiled copies run in this process, TensorFlow in a child."""

import asyncio
import threading

from zoo_runtime.child import Child, ChildDied
from zoo_runtime.machine import core_count
from zoo_runtime.runner import Runner
from zoo_runtime.servable import Servable
from zoo_store.routing import Scaling
from zoo_workers.backend import Worker
from zoo_workers.executor import Executor
from zooserve.tensors import Tensors


class LocalBackend:
    name = "local, without Ray"

    async def start(self) -> None:
        """There is nothing to start."""

    async def load(self, servable: Servable, scaling: Scaling) -> Worker:
        return await asyncio.to_thread(_LocalWorker, servable)

    async def close(self) -> None:
        """Each worker ends its own child."""


class _LocalWorker(Executor):
    def __init__(self, servable: Servable) -> None:
        self._tensorflow: _ChildTensorFlow | None = None
        super().__init__(Runner(servable, self._start_tensorflow))

    def _start_tensorflow(self, servable: Servable) -> "_ChildTensorFlow":
        self._tensorflow = _ChildTensorFlow(servable)
        return self._tensorflow

    async def close(self) -> None:
        await super().close()
        if self._tensorflow:
            await asyncio.to_thread(self._tensorflow.close)


class _ChildTensorFlow:
    """TensorFlow in a process of its own, started again if it dies."""

    def __init__(self, servable: Servable) -> None:
        self._servable = servable
        self._restarting = threading.Lock()
        self._closed = False
        self._child = self._start()

    def run(self, signature: str, inputs: Tensors, outputs: tuple[str, ...] = ()) -> Tensors:
        return self._call("run", signature, inputs, outputs)

    def run_together(self, signatures: tuple[str, ...], inputs: Tensors) -> Tensors:
        return self._call("run_together", signatures, inputs)

    def _call(self, method: str, *args: object) -> Tensors:
        child = self._child
        try:
            result: Tensors = child.call(method, *args)
        except ChildDied:
            with self._restarting:
                if self._child is child and not self._closed:
                    child.close()
                    self._child = self._start()
            raise
        return result

    def close(self) -> None:
        self._closed = True
        with self._restarting:
            self._child.close()

    def _start(self) -> Child:
        child = Child(
            "zoo_runtime.runner:tensorflow_in_process", self._servable, lanes=core_count()
        )
        try:
            child.wait_until_ready()
        except BaseException:
            child.close()
            raise
        return child
