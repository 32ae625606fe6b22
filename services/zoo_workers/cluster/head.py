"""The process that owns a local Ray cluster. Only the launcher starts it."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from ray._private.node import Node
from ray._private.parameter import RayParams

from zoo_runtime.machine import core_count

# Batches travel by gRPC, so the object store holds next to nothing.
_OBJECT_STORE_BYTES = 100 << 20


class _LeanNode(Node):  # type: ignore[misc]
    def start_api_server(self, **_: Any) -> None:
        """Left out: with the dashboard off, reporting usage is all that it does."""


def _start_node(head_address: str | None) -> _LeanNode:
    parameters = RayParams(
        gcs_address=head_address,
        num_cpus=core_count(),
        object_store_memory=_OBJECT_STORE_BYTES,
        include_dashboard=False,
        include_log_monitor=False,
        no_monitor=True,
        dashboard_agent_listen_port=0,
    )
    return _LeanNode(parameters, head=not head_address, shutdown_at_exit=False, spawn_reaper=True)


class Head:
    """`ray.init` cannot leave out the monitors and the API server: 1.5 s and 250 MB unused."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._nodes = [_start_node(None)]

    def address(self) -> str:
        return str(self._nodes[0].gcs_address)

    def add_node(self) -> None:
        self._nodes.append(_start_node(self.address()))

    def close(self) -> None:
        """Nothing in the cluster outlives it, so nothing is owed a graceful exit."""
        processes = psutil.Process().children(recursive=True)
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(processes, timeout=1)
        shutil.rmtree(self._home, ignore_errors=True)
