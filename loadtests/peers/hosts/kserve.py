"""KServe's Python model server, over gRPC.

Its batcher is a Kubernetes sidecar for REST, so calls run singly. Its `workers` also serve only
REST, so each worker here is a whole server with a port of its own, as a pod would be.
"""

import logging
import multiprocessing
import signal
from typing import Any

import kserve

from peers.hosts.plan import CORES, Hosted, announce, free_port, read_plan, wait_for_listener


class _Model(kserve.Model):  # type: ignore[misc]
    def __init__(self, hosted: Hosted, threads: int) -> None:
        super().__init__(hosted.name)
        self._model = hosted.load(threads)
        self.ready = True

    async def predict(self, request: Any, headers: object = None) -> Any:
        found = self._model.predict(request.inputs[0].as_numpy())
        output = kserve.InferOutput("output", list(found.shape), "FP32", found)
        return kserve.InferResponse(request.id, self.name, [output])


def _serve(plan: list[Hosted], port: int) -> None:
    threads = CORES // min(hosted.workers for hosted in plan)
    server = kserve.ModelServer(http_port=free_port(), grpc_port=port, enable_latency_logging=False)
    logging.disable(logging.INFO)  # or it logs every call
    server.start([_Model(hosted, threads) for hosted in plan])


def main() -> None:
    plan = read_plan()
    ports = [free_port() for _ in range(max(hosted.workers for hosted in plan))]
    for number, port in enumerate(ports):
        share = [hosted for hosted in plan if number < hosted.workers]
        multiprocessing.Process(target=_serve, args=(share, port)).start()
    for port in ports:
        wait_for_listener(port)
    announce({hosted.name: {"grpc": ports[: hosted.workers]} for hosted in plan})
    signal.pause()


if __name__ == "__main__":
    main()
