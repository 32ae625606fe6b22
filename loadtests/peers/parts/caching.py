"""What the cache costs when it never hits, and what it gives when it always does."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from statistics import fmean

from peers import contenders
from peers.contenders import Server
from peers.load.generator import Pace
from peers.results import Key
from peers.session import Session
from peers.workloads import STARTER_WORKLOADS
from zooserve.v1 import inference_pb2 as pb

PART = "caching"
TIERS = ("memory", "redis")
_SMALL_MEMORY = "--cache-mb=1"
# So many answers overflow that memory, which has then lost each before it is asked for again.
_MORE_THAN_FIT = 4000


def key(workload: str, cache: str) -> Key:
    """`cache` is `off`, `on` (for inputs that never repeat), or one of `TIERS`."""
    return Key(PART, "zooserve", f"{workload}, {'hits in' if cache in TIERS else 'cache'} {cache}")


def run(session: Session) -> None:
    for name in session.chosen(["zooserve"]):
        with session.attempt(PART, name), ExitStack() as stack:
            off, on = (stack.enter_context(contenders.zooserve(*it)) for it in (["--no-cache"], []))
            _misses(session, {"off": off, "on": on})
            _hits(session, on, "memory", 1)
        with session.attempt(PART, name), contenders.zooserve(_SMALL_MEMORY) as server:
            _hits(session, server, "redis", _MORE_THAN_FIT)


def estimate(session: Session) -> float:
    misses = 4 * len(STARTER_WORKLOADS) * (session.seconds / 2 + 0.4)
    turns = len(session.turns(["zooserve"]))
    return 35 * bool(turns) + turns * (misses + len(TIERS) * (session.seconds + 0.6))


def _misses(session: Session, servers: dict[str, Server]) -> None:
    """The difference is small, so both servers stay up and take short turns: off, on, on, off."""
    pace = Pace(session.seconds / 2, warm_up_seconds=0.25)
    for workload in STARTER_WORKLOADS:
        targets = {cache: server.target(workload.name) for cache, server in servers.items()}
        for cache in [*servers, *reversed(servers)] * session.repeats:
            found = servers[cache].measure(targets[cache], pace)
            hits = _share(found.replies, (*TIERS, "shared"))
            session.record(key(workload.name, cache), found, hit_share=hits)


def _hits(session: Session, server: Server, tier: str, least_distinct: int) -> None:
    target = server.target("cat-dog")
    photos = len(target.questions)
    stamps = math.ceil(least_distinct / photos) * photos  # so each always meets the same photo
    for _ in range(session.repeats):
        found = server.measure(target, Pace(session.seconds, stamps=stamps))
        after_filling = found.replies[stamps:]
        session.record(key("cat-dog", tier), found, hit_share=_share(after_filling, (tier,)))


def _share(replies: Sequence[bytes], sources: tuple[str, ...]) -> float:
    """Of the replies that say they came from one of these."""
    return fmean(pb.PredictResponse.FromString(reply).cache in sources for reply in replies)
