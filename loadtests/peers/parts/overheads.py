"""What a call pays for being counted, and for a Redis that fails under it."""

import itertools
import statistics
import time
from collections.abc import Callable

import psutil

from peers import contenders
from peers.results import Key
from peers.session import Session
from zoo_gateway.metrics import Metrics
from zoo_gateway.tracing import CACHE, PREPROCESS
from zooserve import Client, Row

PART = "overheads"
METRICS = Key(PART, "zooserve", "metrics")
REDIS_FAULTS: dict[str, Callable[[psutil.Process], None]] = {
    "goes silent": psutil.Process.suspend,
    "is killed": psutil.Process.kill,
}
_COUNTED_CALLS = 200_000
_CALLS_A_BATCH = 16
_CALLS_A_SPELL = 30
_TRIES = 5
# For the private Redis to be started again, and for the gateway to notice.
_RECOVERY_SECONDS = 2.0


def key(fault: str) -> Key:
    return Key(PART, "zooserve", f"Redis {fault}")


def run(session: Session) -> None:
    for name in session.chosen(["zooserve"]):
        session.record(METRICS, {"server_us": _microseconds_to_count()})
        with session.attempt(PART, name), contenders.zooserve("--always-redis") as server:
            for fault, added in _added_milliseconds(server):
                session.record(key(fault), {"added_ms": added})


def estimate(session: Session) -> float:
    return len(session.chosen(["zooserve"])) * (10 + _TRIES * len(REDIS_FAULTS) * _RECOVERY_SECONDS)


def _microseconds_to_count() -> float:
    """Every update and clock reading that a call through all four stages makes."""
    metrics, now = Metrics(), time.perf_counter
    by_protocol = metrics.calls["model", "Predict", "GRPC"]
    with metrics.watching("model", 1) as meter:
        begun = time.process_time()
        for _ in range(_COUNTED_CALLS // _CALLS_A_BATCH):
            for _ in range(_CALLS_A_BATCH):
                meter.lookups["miss"] += 1
                meter.count_stage(CACHE, now() - now())
                meter.count_stage(PREPROCESS, now() - now())
                meter.answered.add(now() - now())
                by_protocol.answered.add(now() - now())
            meter.count_batch([now() - begun for _ in range(_CALLS_A_BATCH)], 0.001)
        return (time.process_time() - begun) / _COUNTED_CALLS * 1e6


def _added_milliseconds(server: contenders.Server) -> list[tuple[str, float]]:
    """The slowest lone call just after each fault, less the usual one just before it."""
    years, found = (number / 1000 for number in itertools.count()), []

    def milliseconds() -> float:
        start = time.perf_counter()
        client.predict("salary", Row({"YearsExperience": next(years)}))
        return (time.perf_counter() - start) * 1000

    with Client(server.running.grpc) as client:
        for fault, cause in list(REDIS_FAULTS.items()) * _TRIES:
            usual = statistics.median(milliseconds() for _ in range(_CALLS_A_SPELL))
            family = server.running.process.children(recursive=True)
            [redis] = (it for it in family if it.name() == "redis-server")
            cause(redis)
            found.append((fault, max(milliseconds() for _ in range(_CALLS_A_SPELL)) - usual))
            if cause is psutil.Process.suspend:
                redis.resume()
            time.sleep(_RECOVERY_SECONDS)
    return found
