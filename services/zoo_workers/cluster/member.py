"""The process that owns one node of a cluster of many machines. Only the launcher starts it."""

import time
from pathlib import Path

from ray.core.generated.gcs_pb2 import GcsNodeInfo
from ray.exceptions import AuthenticationError

from zoo_workers.cluster.launcher import NodeSettings
from zoo_workers.cluster.node import LeanNode, leave_nothing
from zooserve.errors import FailedPrecondition

_POLL_SECONDS = 0.5


class Member:
    def __init__(self, home: Path, settings: NodeSettings) -> None:
        self._home = home
        try:
            self._node = LeanNode(
                settings.head_address,
                node_ip_address=settings.ip,
                gcs_server_port=settings.port,
                dashboard_agent_listen_port=settings.health_port,
                num_cpus=settings.cpus,
                temp_dir=str(home / "ray"),  # or a worker would use the path of the head's
            )
        except AuthenticationError as error:
            raise FailedPrecondition("the head has another token than this node's") from error

    def address(self) -> str:
        return str(self._node.gcs_address)

    def wait_for_cpus(self) -> None:
        """Until some node of the cluster could run a replica."""
        nodes = self._node.get_gcs_client().get_all_node_info
        while not any(
            node.resources_total.get("CPU")
            for node in nodes(state_filter=GcsNodeInfo.ALIVE).values()
        ):
            time.sleep(_POLL_SECONDS)

    def wait_for_failure(self) -> str:
        """The name of the first of Ray's processes to end."""
        while not (dead := self._node.dead_processes()):
            time.sleep(_POLL_SECONDS)
        return str(dead[0][0])

    def close(self) -> None:
        """Ray Serve first moves a worker's replicas to other nodes. A head has no successor."""
        if not self._node.head and not self._node.dead_processes():
            self._node._drain_node_before_shutdown()
        leave_nothing(self._home)
