"""Starts a Ray that contacts nothing outside its cluster and leaves nothing behind.

Left to itself, Ray probes cloud metadata addresses, reports usage, finds its own address by
connecting to a public one, listens on every interface, and writes into the user's home.
"""

import os
import secrets
import shutil
import site
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from zoo_runtime.child import Child
from zooserve.errors import FailedPrecondition

# For every process that imports Ray, whoever started the cluster.
NO_REPORTING = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # would upload the working directory under `uv run`
}

# Ray Serve's fast path for handles, without the direct ingress that its own switch would open.
FAST_HANDLES = {
    "RAY_SERVE_RUN_USER_CODE_IN_SEPARATE_THREAD": "0",
    "RAY_SERVE_RUN_ROUTER_IN_SEPARATE_LOOP": "0",
    "RAY_SERVE_USE_GRPC_BY_DEFAULT": "1",
    "RAY_SERVE_REPLICA_GRPC_MAX_MESSAGE_LENGTH": str(2**31 - 1),
    "RAY_SERVE_FREEZE_GC_ON_STARTUP": "1",
    "RAY_SERVE_LOG_TO_STDERR": "0",
}

# What a cluster that only serves models has no use for.
_LEAN = {
    "RAY_enable_metrics_collection": "0",
    "RAY_event_stats": "0",
    "RAY_task_events_report_interval_ms": "0",
    "RAY_ROTATION_MAX_BYTES": str(1 << 20),
    "RAY_ROTATION_BACKUP_COUNT": "1",
}

# Within the time that a `Child` is given to close.
_DRAIN = {"RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S": "25"}

# A user's settings for some other cluster, which would win over those of ours.
_OVERRULED = ("RAY_ADDRESS", "RAY_AUTH_TOKEN")


class Confinement:
    """A private folder, and the settings that keep a Ray started with them to itself.

    With no `token`, it makes one up, so that nothing else can join.
    """

    def __init__(self, token: str | None = None) -> None:
        # Not the user's TMPDIR, which may be too long for the sockets that Ray makes inside it.
        parent = os.environ.get("RAY_TMPDIR", "/tmp")
        self.home = Path(tempfile.mkdtemp(prefix="zooserve-", dir=parent))
        token_file = self.home / "auth_token"
        with ExitStack() as unless_written:
            unless_written.enter_context(self)
            # Ray probes the cloud metadata addresses unless this file exists; no setting stops it.
            (self.home / "ray_bootstrap_config.yaml").write_text("{}\n")
            token_file.write_text(token or secrets.token_hex(32))
            unless_written.pop_all()
        self.driver_settings = NO_REPORTING | {
            # Ray then never looks its address up: it is loopback, unless a node is given another.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN_PATH": str(token_file),
            "RAY_TMPDIR": str(self.home),
        }

    def environment(self) -> dict[str, str]:
        """For a process that will start Ray."""
        inherited = {name: value for name, value in os.environ.items() if name not in _OVERRULED}
        # Python finds packages installed with `pip --user` through HOME.
        user_base = {"PYTHONUSERBASE": site.getuserbase()}
        return inherited | self.driver_settings | user_base | {"HOME": str(self.home)}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.home, ignore_errors=True)


class LocalRay:
    """A cluster on this machine, which ends with this process, even if this process is killed."""

    def __init__(self) -> None:
        self._confinement = Confinement()
        self.driver_settings = self._confinement.driver_settings
        self._head = Child(
            "zoo_workers.cluster.head:Head",
            self._confinement.home,
            env=_LEAN | self._confinement.environment() | FAST_HANDLES,
        )

    def address(self) -> str:
        """Blocks until the cluster is up."""
        return str(self._head.call("address"))

    def add_node(self) -> None:
        """Another node on this machine, confined like the first. Blocks until it is up."""
        self._head.call("add_node")

    def close(self) -> None:
        with self._confinement:
            self._head.close()


@dataclass(frozen=True, kw_only=True)
class NodeSettings:
    """A head listens on `port`, and a worker joins `head_address`. Other nodes reach it at `ip`."""

    ip: str
    cpus: int
    health_port: int
    port: int | None = None
    head_address: str | None = None


class ClusterNode:
    """This machine's node in a cluster whose nodes share `token`. It ends with this process."""

    def __init__(self, settings: NodeSettings, token: str) -> None:
        self._confinement = Confinement(token)
        self.driver_settings = self._confinement.driver_settings
        self._member = Child(
            "zoo_workers.cluster.member:Member",
            self._confinement.home,
            settings,
            env=_LEAN | _DRAIN | self._confinement.environment() | FAST_HANDLES,
        )

    def address(self) -> str:
        """The head's. Blocks until this node is up."""
        return str(self._member.call("address"))

    def wait_for_cpus(self) -> None:
        self._member.call("wait_for_cpus")

    def wait_for_failure(self) -> str:
        """Blocks until one of Ray's processes ends, and names it."""
        return str(self._member.call("wait_for_failure"))

    def close(self) -> None:
        with self._confinement:
            self._member.close()


def prepare_driver(local: LocalRay | None) -> None:
    """Set this process up to join a cluster. Ray reads its settings once, when it is imported."""
    if "ray" in sys.modules:
        raise FailedPrecondition("Ray was imported before the launcher could configure it")
    if local:
        for name in _OVERRULED:
            os.environ.pop(name, None)
    os.environ.update(NO_REPORTING | FAST_HANDLES | (local.driver_settings if local else {}))
