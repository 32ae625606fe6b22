"""Turns a model's scaling settings into what Ray is asked for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from zoo_store.routing import Scaling
from zooserve.errors import ResourceExhausted

# One node's resources, by Ray's names for them.
Resources = Mapping[str, float]

# Ray Serve wants a maximum even where only the nodes, which may yet join, set one.
_ANY_NUMBER = 1000
# Enough to keep a replica off the nodes that offer no CPU, such as a head's or a gateway's.
_TOKEN_CPUS = 0.001


@dataclass(frozen=True)
class Sizing:
    """`cpus` and `gpus` are reserved by each replica. With no `threads`, it uses every core."""

    fewest: int = 1
    most: int = 1
    most_per_node: int | None = None
    cpus: float = 0.0
    gpus: float = 0.0
    threads: int | None = None

    @property
    def elastic(self) -> bool:
        return self.fewest < self.most


def size(scaling: Scaling, nodes: Sequence[Resources], *, pure: bool, owned: bool) -> Sizing:
    """`owned`: the cluster is the launcher's own, which no node will join.

    Raises `ResourceExhausted` if the nodes could not hold the fewest replicas even when idle.
    """
    # Replicas of a version that is not pure would each have a state of their own.
    fewest, most = (scaling.min_replicas, scaling.max_replicas) if pure else (1, 1)
    first = max(fewest, 1)
    cpus = max(scaling.cpus, _TOKEN_CPUS) if scaling.cpus or not owned else 0.0
    gpus = scaling.gpus if scaling.gpus < 1 else math.ceil(scaling.gpus)  # as Ray demands
    room = [_room(node, cpus, gpus) for node in nodes]
    if sum(room) < first:
        raise ResourceExhausted(_shortage(scaling, first, nodes))
    most_per_node = None
    if most is None and (scaling.cpus or scaling.gpus):
        most = max(sum(room) - 1, first)  # the next version starts before this one stops
    elif most is None and owned:
        most = first
    elif most is None:
        most, most_per_node = max(_ANY_NUMBER, first), math.ceil(first / sum(map(bool, room)))
    threads = math.ceil(scaling.cpus) or None
    return Sizing(fewest, most, most_per_node, cpus, gpus, threads)


def _room(node: Resources, cpus: float, gpus: float) -> int:
    """How many replicas fit on it."""
    devices = int(node.get("GPU", 0))
    # A share of a GPU cannot span two.
    by_gpu = devices * _times(gpus, 1) if 0 < gpus < 1 else _times(gpus, devices)
    return min(_times(cpus, node.get("CPU", 0)), by_gpu)


def _times(need: float, supply: float) -> int:
    return math.floor(round(supply / need, 6)) if need else _ANY_NUMBER


def _shortage(scaling: Scaling, replicas: int, nodes: Sequence[Resources]) -> str:
    offers = sorted({_amounts(it.get("CPU", 0), it.get("GPU", 0)) for it in nodes})
    return (
        f"it needs {replicas} × ({_amounts(scaling.cpus, scaling.gpus)}), which the cluster cannot "
        f"give: it has {len(nodes)} node(s), with {' or '.join(offers)}. "
        "Ask for less with `zooserve scale`, or add a node"
    )


def _amounts(cpus: float, gpus: float) -> str:
    return f"{cpus:g} CPUs and {gpus:g} GPUs"
