"""A Ray node with only the parts that serving needs. Only the launcher's children import this."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from ray._private.node import Node
from ray._private.parameter import RayParams

# Batches travel by gRPC, so the object store holds next to nothing.
_OBJECT_STORE_BYTES = 100 << 20


class LeanNode(Node):  # type: ignore[misc]
    """The head of a new cluster, unless it is given a `head_address`. `choices` are `RayParams`."""

    def __init__(self, head_address: str | None, **choices: Any) -> None:
        parameters = RayParams(
            gcs_address=head_address,
            object_store_memory=_OBJECT_STORE_BYTES,
            include_dashboard=False,
            include_log_monitor=False,
            no_monitor=True,
            **choices,
        )
        super().__init__(parameters, head=not head_address, shutdown_at_exit=False)

    def start_api_server(self, **_: Any) -> None:
        """Left out: with the dashboard off, reporting usage is all that it does."""


def leave_nothing(home: Path) -> None:
    """Kill every descendant of this process, and remove the folder that they worked in."""
    processes = psutil.Process().children(recursive=True)
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs(processes, timeout=1)
    shutil.rmtree(home, ignore_errors=True)
