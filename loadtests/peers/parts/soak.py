"""A long run of all four models at once, while versions are swapped and replicas are killed."""

import itertools
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import click
import psutil

from peers import contenders, versions
from peers.load.figures import Figures
from peers.load.generator import Pace, Target
from peers.processes import titles
from peers.results import Key
from peers.session import Session
from peers.workloads import STARTER_WORKLOADS, STARTERS
from zooserve import Client

PART = "soak"
KEY = Key(PART, "zooserve", "four models")
_SLICE_SECONDS = 10
_WARM_UP_SHARE = 0.2
# Answers expire soon, so that the cache has reached its full size when the warm-up ends.
_OPTIONS = ("--cache-seconds=30",)
_REPLICA_TITLE = "ray::ServeReplica"


def run(session: Session) -> None:
    for name in session.chosen(["zooserve"]):
        with session.attempt(PART, name), tempfile.TemporaryDirectory() as zoo:
            for workload in STARTER_WORKLOADS:
                shutil.copytree(STARTERS.root / workload.model, Path(zoo, workload.model))
            with contenders.zooserve(*_OPTIONS, zoo=Path(zoo)) as server:
                session.record(KEY, _soak(server, Path(zoo), session.soak_minutes * 60))


def estimate(session: Session) -> float:
    return len(session.chosen(["zooserve"])) * (session.soak_minutes * 60 + 30)


def _soak(server: contenders.Server, zoo: Path, seconds: float) -> dict[str, float]:
    """Each round has a kill, a swap, and a calm spell of repeated inputs. Then memory is read."""
    target = _mixed(server)
    unique = Pace(_SLICE_SECONDS, warm_up_seconds=0)
    repeated = Pace(_SLICE_SECONDS, warm_up_seconds=0, stamps=len(target.questions))
    models = itertools.cycle(workload.model for workload in STARTER_WORKLOADS)
    counts: Counter[str] = Counter()
    megabytes = []

    def count(found: Figures) -> None:
        counts.update(verified=len(found.replies), failed=sum(found.failures.values()))
        click.echo(f"  {found}")

    with Client(server.running.grpc) as client, ThreadPoolExecutor() as threads:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            faults: dict[str, Callable[[], None]] = {
                "kills": partial(_kill_replica, server.running.process),
                "swaps": partial(_swap, client, zoo, next(models)),
            }
            for name, fault in faults.items():
                happening = threads.submit(fault)
                count(server.measure(target, unique))
                happening.result()
                counts[name] += 1
            count(server.measure(target, repeated))
            megabytes.append(server.running.megabytes())
            click.echo(f"{megabytes[-1]:,.0f} MB, {dict(counts)}")
    warm = megabytes[int(len(megabytes) * _WARM_UP_SHARE) :]
    memory = {"mb_before": warm[0], "mb_after": warm[-1], "mb_most": max(warm)}
    return {"minutes": seconds / 60, **counts, **(memory if len(warm) > 1 else {})}


def _mixed(server: contenders.Server) -> Target:
    targets = [server.target(workload.name) for workload in STARTER_WORKLOADS]
    by_turns = zip(*(target.questions for target in targets), strict=False)
    return targets[0]._replace(questions=list(itertools.chain.from_iterable(by_turns)))


def _swap(client: Client, zoo: Path, model: str) -> None:
    versions.stage(STARTERS.version(model).path, zoo / model)
    versions.swap(client, zoo / model)


def _kill_replica(root: psutil.Process) -> None:
    """The one that has run longest."""
    time.sleep(1)  # until calls are in flight
    replicas = [it for it, title in titles(root).items() if title.startswith(_REPLICA_TITLE)]
    min(replicas, key=psutil.Process.create_time).kill()
