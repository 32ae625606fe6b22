"""What zooserve sets out to reach, and how the results compare."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from peers import contenders
from peers.contenders import COMPILED, GRPC, HTTP, PEERS, STREAM
from peers.parts import caching, overheads, predicting, pressure, readiness, soak, throughput
from peers.parts.throughput import Case
from peers.results import Key, Results
from peers.workloads import STARTER_WORKLOADS

_BEST_PEER = "the best peer"
# A run that is meant to hit one tier counts only if nearly all of it did.
_LEAST_HIT_SHARE = 0.95
# At these rates and lengths, a queue with no bound would give over 1.7.
_MOST_P99_GROWTH = 1.3


class Row(NamedTuple):
    what: str
    ours: float
    against: str
    theirs: float
    unit: str
    least: float = 0
    most: float = math.inf

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs

    @property
    def verdict(self) -> str:
        if math.isnan(self.ratio):
            return "not measured"
        return "met" if self.least <= self.ratio <= self.most else "missed"


def rows(results: Results) -> list[Row]:
    groups = (_rates, _lone_calls, _pressure, _caching, _overheads, _the_rest)
    return [row for group in groups for row in group(results)]


def _rates(results: Results) -> Iterator[Row]:
    def row(ours: Key, theirs: Key | None, least: float, rivals: str = "") -> Row:
        return _against(results, ours, rivals, theirs, "rate", "calls/s")._replace(least=least)

    def best(workload: str, is_rival: Callable[[Key], bool] = _is_peer) -> Key | None:
        keys = filter(is_rival, throughput.keys(results, workload))
        return max(keys, key=results.median, default=None)

    for workload in ("mnist", "salary"):
        unary = Case(workload, GRPC)
        ours = _key("zooserve", unary)
        yield row(ours, best(workload, _is_unary_peer), 2, "the best gRPC peer")
        yield row(ours, _key("ray", unary), 12)
        yield row(ours, _key("empty", Case("mnist", GRPC)), 0.75)
    yield row(_key("zooserve", Case("mnist", STREAM)), best("mnist"), 2, _BEST_PEER)
    yield row(_key("edge", Case("mnist", HTTP)), _key("mosec", Case("mnist", HTTP)), 1)
    for workload, least in {"cat-dog": 2, "12-megapixel": 2, "text-similarity": 3}.items():
        yield row(_key("zooserve", Case(workload, GRPC)), best(workload), least, _BEST_PEER)
    compiled = best("cat-dog", lambda key: key.contender.endswith(COMPILED))
    yield row(_key("zooserve", Case("cat-dog", GRPC)), compiled, 0.9, "the same engine")


def _lone_calls(results: Results) -> Iterator[Row]:
    peers = filter(_is_peer, throughput.keys(results, "mnist", is_lone=True))
    best = min(peers, key=lambda it: results.median(it, "p50_ms"), default=None)
    unary, rest = (Case("mnist", transport, is_lone=True) for transport in (GRPC, HTTP))
    for ours, rivals, theirs in (
        (_key("edge", unary), _BEST_PEER, best),
        (_key("edge", rest), _BEST_PEER, best),
        (_key("zooserve", unary), "", _key("ray", unary)),
    ):
        yield _against(results, ours, rivals, theirs, "p50_ms", "ms, p50")._replace(most=0.5)


def _pressure(results: Results) -> Iterator[Row]:
    for workload in pressure.HALVED:
        half = pressure.key(workload, "half")
        p99, p50 = results.median(half, "p99_ms"), results.median(half, "p50_ms")
        yield Row(f"{half.case}: p99", p99, "its p50", p50, "ms", most=3)
    for workload in pressure.FLOODED:
        triple = pressure.key(workload, "triple")
        useful, peak = results.median(triple), results.median(pressure.key(workload, "full"))
        yield Row(f"{triple.case}: answered", useful, "full load", peak, "calls/s", least=0.85)
        p99, growth = results.median(triple, "p99_ms"), results.median(triple, "p99_growth")
        what = f"{triple.case}: growth of p99 ({p99:,.0f} ms)"
        yield Row(what, growth, "the first third of the run", 1, "", most=_MOST_P99_GROWTH)


def _caching(results: Results) -> Iterator[Row]:
    for workload in STARTER_WORKLOADS:
        on, off = (
            results.median(caching.key(workload.name, it), "server_us") for it in ("on", "off")
        )
        what = f"{workload.name}, cache on, inputs unique"
        did_hit = results.spread(caching.key(workload.name, "on"), "hit_share").high > 0
        yield Row(what, math.nan if did_hit else on, "cache off", off, "µs of CPU", most=1.05)
    uncached = results.median(caching.key("cat-dog", "off"))
    for tier, least in zip(caching.TIERS, (10, 6), strict=True):
        key = caching.key("cat-dog", tier)
        did_hit = results.median(key, "hit_share") >= _LEAST_HIT_SHARE
        rate = results.median(key) if did_hit else math.nan
        yield Row(key.case, rate, "cache off", uncached, "calls/s", least=least)


def _overheads(results: Results) -> Iterator[Row]:
    counting = results.median(overheads.METRICS, "server_us")
    cheapest = results.median(_key("zooserve", Case("salary", GRPC)), "server_us")
    yield Row("metrics", counting, "a salary call", cheapest, "µs of CPU", most=0.05)
    for key in map(overheads.key, overheads.REDIS_FAULTS):
        yield Row(f"{key.case}: added", results.median(key, "added_ms"), "5 ms", 5, "ms", most=1)


def _the_rest(results: Results) -> Iterator[Row]:
    ours, stock = readiness.key("zooserve"), readiness.key("ray")
    yield _against(results, ours, "", stock, "mb", "MB")._replace(most=0.6)
    for case in (predicting.PHOTOS, predicting.ROWS):
        rate, own = (results.median(predicting.key(case), it) for it in ("rate", "server_rate"))
        yield Row(f"predict, {case}", rate, "the server's own rate", own, "a second", least=0.8)
    before, after, verified, failed = (
        results.median(soak.KEY, it) for it in ("mb_before", "mb_after", "verified", "failed")
    )
    yield Row("soak: memory at the end", after, "after the warm-up", before, "MB", most=1.05)
    what = (
        f"soak: right answers ({failed:,.0f} calls failed)" if failed > 0 else "soak: right answers"
    )
    yield Row(what, verified, "all calls", verified + failed, "calls", least=1)


def _against(
    results: Results, ours: Key, rivals: str, theirs: Key | None, figure: str, unit: str
) -> Row:
    what = f"{contenders.title(ours.contender)}: {ours.case}"
    if theirs is None:
        return Row(what, results.median(ours, figure), rivals, math.nan, unit)
    name = contenders.title(theirs.contender)
    against = f"{rivals} ({name}, {theirs.case.split(', ')[-1]})" if rivals else name
    return Row(what, results.median(ours, figure), against, results.median(theirs, figure), unit)


def _key(contender: str, case: Case) -> Key:
    return Key(throughput.PART, contender, str(case))


def _is_peer(key: Key) -> bool:
    return key.contender in PEERS


def _is_unary_peer(key: Key) -> bool:
    return _is_peer(key) and key.case.endswith(GRPC)
