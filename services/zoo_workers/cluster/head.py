"""The process that owns a local Ray cluster. Only the launcher starts it."""

from pathlib import Path

from zoo_runtime.machine import core_count
from zoo_workers.cluster.node import LeanNode, leave_nothing


def _start_node(head_address: str | None) -> LeanNode:
    return LeanNode(head_address, num_cpus=core_count(), dashboard_agent_listen_port=0)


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
        leave_nothing(self._home)
