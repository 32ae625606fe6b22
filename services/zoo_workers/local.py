"""The backend without Ray: compiled copies run in this process, TensorFlow in a child."""

import asyncio
import threading

from zoo_runtime.child import Child, ChildDied, ChildHung
from zoo_runtime.machine import core_count
from zoo_runtime.runner import Runner
from zoo_runtime.servable import Servable
from zoo_store.routing import Scaling
from zoo_workers.backend import EngineHung, EngineLost, NotRun, Worker
from zoo_workers.executor import Executor
from zooserve.errors import Unavailable, ZooserveError
from zooserve.tensors import Tensors


class LocalBackend:
    """`engine_timeout` limits TensorFlow alone, since a thread of this process cannot be ended."""

    name = "local, without Ray"

    def __init__(self) -> None:
        self._engine_timeout: float | None = None

    async def start(self, engine_timeout: float) -> None:
        self._engine_timeout = engine_timeout

    async def load(self, servable: Servable, scaling: Scaling) -> Worker:
        return await asyncio.to_thread(_LocalWorker, servable, self._engine_timeout)

    async def wait_until_lost(self) -> Unavailable:
        """It never is."""
        return await asyncio.Future[Unavailable]()

    async def close(self) -> None:
        """Each worker ends its own child."""


class _LocalWorker(Executor):
    def __init__(self, servable: Servable, timeout: float | None) -> None:
        self._timeout = timeout
        self._tensorflow: _ChildTensorFlow | None = None
        super().__init__(Runner(servable, self._start_tensorflow))

    def _start_tensorflow(self, servable: Servable) -> "_ChildTensorFlow":
        self._tensorflow = _ChildTensorFlow(servable, self._timeout)
        return self._tensorflow

    async def close(self) -> None:
        await super().close()
        if self._tensorflow:
            await asyncio.to_thread(self._tensorflow.close)


class _ChildTensorFlow:
    """TensorFlow in a process of its own, started again if it dies."""

    def __init__(self, servable: Servable, timeout: float | None) -> None:
        self._servable = servable
        self._timeout = timeout
        self._restarting = threading.Lock()
        self._closed = False
        self._child = self._start()

    def run(self, signature: str, inputs: Tensors, outputs: tuple[str, ...] = ()) -> Tensors:
        return self._call("run", signature, inputs, outputs)

    def run_together(self, signatures: tuple[str, ...], inputs: Tensors) -> Tensors:
        return self._call("run_together", signatures, inputs)

    def close(self) -> None:
        self._closed = True
        with self._restarting:
            self._child.close()

    def _call(self, method: str, *args: object) -> Tensors:
        child = self._living_child()
        try:
            result: Tensors = child.call(method, *args, timeout=self._timeout)
        except ChildHung as error:
            raise EngineHung(self._timeout or 0) from error
        except ChildDied as error:
            raise EngineLost(f"the model's engine was lost: {error}") from error
        return result

    def _living_child(self) -> Child:
        with self._restarting:
            if self._closed:
                raise Unavailable("the version has been unloaded")
            if not self._child.alive:
                self._child.close()
                self._child = self._start()
            return self._child

    def _start(self) -> Child:
        child = Child(
            "zoo_runtime.runner:tensorflow_in_process", self._servable, lanes=core_count()
        )
        try:
            child.wait_until_ready()
        except ZooserveError as error:
            child.close()
            if isinstance(error, ChildDied):
                raise NotRun(f"TensorFlow did not start: {error}") from error
            raise
        return child
