"""Every server that is measured: how it starts, and what it speaks."""

import json
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from peers import dialects, environments
from peers.dialects import Dialect
from peers.hosts.plan import PLAN_VARIABLE, PORTS_FILE, READY, Hosted, Ports
from peers.load.figures import Figures, measure
from peers.load.generator import Pace, Target
from peers.processes import cpu_reader
from peers.workloads import STARTERS, WORKLOADS
from zoo_load.compare import servers
from zoo_workers.cluster.launcher import Confinement

GRPC, STREAM, HTTP = "grpc", "stream", "http"
COMPILED = "+compiled"
_CHOSEN_BY_THE_PEER = ("0", "0")


@dataclass(frozen=True)
class Server:
    running: servers.Server
    dialects: Mapping[str, Dialect]
    ports: Ports
    # By workload, the name that its model is served under.
    names: Mapping[str, str]

    def target(self, workload: str, transport: str = GRPC) -> Target:
        dialect = self.dialects[transport]
        return dialect.target(WORKLOADS[workload], self.names[workload], self.ports[workload])

    def measure(self, target: Target, pace: Pace) -> Figures:
        return measure(target, pace, cpu_reader(self.running.process))


@contextmanager
def zooserve(*options: str, zoo: Path = STARTERS.root) -> Iterator[Server]:
    with servers.zooserve(zoo, *options) as running:
        grpc, http = (int(address.split(":")[1]) for address in (running.grpc, running.rest))
        yield Server(
            running,
            {GRPC: dialects.NATIVE, STREAM: dialects.NATIVE_STREAM, HTTP: dialects.BINARY_REST},
            {name: {GRPC: [grpc], HTTP: [http]} for name in WORKLOADS},
            {name: workload.model for name, workload in WORKLOADS.items()},
        )


@dataclass(frozen=True)
class Peer:
    title: str
    host: str
    # The first is the one that all workloads use.
    dialects: Mapping[str, Dialect]
    settings: Mapping[str, str] = field(default_factory=dict)
    compiled: bool = False

    @contextmanager
    def start(self, workers: Mapping[str, int]) -> Iterator[Server]:
        """Hosts the workloads named, each with its number of workers."""
        plan = [asdict(self._hosted(name, count)) for name, count in workers.items()]
        is_apart = self.host in environments.NAMES
        python = str(environments.python(self.host)) if is_apart else sys.executable
        command = [python, "-m", f"peers.hosts.{self.host}"]
        settings = {PLAN_VARIABLE: json.dumps(plan), "PYTHONPATH": str(Path(__file__).parents[1])}
        # Ray must have the launcher's settings, and the others get a private home from them.
        with Confinement() as confinement:
            env = {**confinement.environment(), **settings, **self.settings}
            with servers.run_server(command, _CHOSEN_BY_THE_PEER, READY, env) as running:
                ports = json.loads((confinement.home / PORTS_FILE).read_text())
                yield Server(running, self.dialects, ports, {name: name for name in workers})

    def with_compiled_copies(self) -> "Peer":
        return replace(self, title=f"{self.title}, given our compiled copy", compiled=True)

    def _hosted(self, name: str, workers: int) -> Hosted:
        model = WORKLOADS[name].model
        return Hosted(name, model, str(STARTERS.version(model).path), workers, self.compiled)


PEERS = {
    "ray": Peer("Ray Serve, stock", "ray_serve", {GRPC: dialects.RAY_SERVE}),
    "ray-tuned": Peer(
        "Ray Serve, throughput flags",
        "ray_serve",
        {GRPC: dialects.RAY_SERVE},
        {"RAY_SERVE_THROUGHPUT_OPTIMIZED": "1"},
    ),
    "triton": Peer(
        "Triton",
        "triton",
        {GRPC: dialects.OPEN_INFERENCE, STREAM: dialects.TRITON_STREAM, HTTP: dialects.BINARY_REST},
        {"LD_LIBRARY_PATH": sysconfig.get_config_var("LIBDIR")},  # for libpython
    ),
    "kserve": Peer("KServe", "kserve", {GRPC: dialects.OPEN_INFERENCE}),
    "mosec": Peer("mosec", "mosec", {HTTP: dialects.PLAIN_BYTES}),
}
EMPTY = Peer(
    "An empty grpc.aio handler",
    "empty",
    {GRPC: replace(dialects.NATIVE, read=None), STREAM: replace(dialects.NATIVE_STREAM, read=None)},
)
# The options of `zooserve serve`.
OURS = {"zooserve": ("--no-cache",), "edge": ("--no-cache", "--edge")}


def peer(name: str) -> Peer:
    if name.endswith(COMPILED):
        return PEERS[name.removesuffix(COMPILED)].with_compiled_copies()
    return EMPTY if name == "empty" else PEERS[name]


def title(name: str) -> str:
    return {"zooserve": "zooserve", "edge": "zooserve --edge"}.get(name) or peer(name).title
