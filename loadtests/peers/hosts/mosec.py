"""mosec: its Rust front end and batcher, with plain bytes both ways and a process per worker."""

import os
import threading
import time
from pathlib import Path

from mosec import Runtime, Server, Worker

from peers.hosts.plan import LOOPBACK, Hosted, announce, free_port, read_plan, wait_for_listener

_NAME_VARIABLE = "PEER_WORKLOAD"
_LOADED = Path.home() / "loaded"


class _Worker(Worker):  # type: ignore[misc]
    def __init__(self) -> None:
        [hosted] = (it for it in read_plan() if it.name == os.environ[_NAME_VARIABLE])
        self._model = hosted.load()
        (_LOADED / str(os.getpid())).touch()

    def deserialize(self, data: bytearray) -> bytes:
        return bytes(data)

    def serialize(self, data: bytes) -> bytes:
        return data

    def forward(self, data: list[bytes]) -> list[bytes]:
        return [row.tobytes() for row in self._model.predict(self._model.batch_of(data))]


def _runtime(hosted: Hosted) -> Runtime:
    return Runtime(
        _Worker,
        num=hosted.workers,
        max_batch_size=min(hosted.kind.max_batch, 32),
        max_wait_time=1,  # in milliseconds: the least that it takes
        env=[{_NAME_VARIABLE: hosted.name}] * hosted.workers,
    )


def _announce_once_loaded(plan: list[Hosted], port: int) -> None:
    while len(list(_LOADED.iterdir())) < sum(hosted.workers for hosted in plan):
        time.sleep(0.1)
    wait_for_listener(port)
    announce({hosted.name: {"http": [port]} for hosted in plan})


def main() -> None:
    plan, port = read_plan(), free_port()
    _LOADED.mkdir()
    os.environ.update(
        MOSEC_ADDRESS=LOOPBACK, MOSEC_PORT=str(port), MOSEC_TIMEOUT="60000", MOSEC_LOG_LEVEL="error"
    )
    server = Server()
    server.register_runtime({f"/{hosted.name}": [_runtime(hosted)] for hosted in plan})
    threading.Thread(target=_announce_once_loaded, args=(plan, port), daemon=True).start()
    server.run()


if __name__ == "__main__":
    main()
