"""Histograms of latency, because Locust's own round to whole milliseconds.

Each bucket is 0.2% wider than the last, so memory does not grow with the number of calls, the
histograms of several workers add up, and any percentile is within 0.1% at any scale.
"""

import bisect
import itertools
import math
from collections.abc import Iterable, Mapping

PERCENTILES = {"p50": 50, "p95": 95, "p99": 99}
_BUCKETS_PER_E = 500
_SHORTEST_MS = 1e-4

# Calls by bucket.
Histogram = dict[int, int]


def bucket_of(milliseconds: float) -> int:
    return round(math.log(max(milliseconds, _SHORTEST_MS)) * _BUCKETS_PER_E)


def percentiles_at(histogram: Mapping[int, int], ranks: Iterable[float]) -> list[float]:
    """For each rank, the latency that this percentage of the calls did not exceed."""
    buckets = sorted(histogram)
    totals = list(itertools.accumulate(histogram[bucket] for bucket in buckets))
    places = (bisect.bisect_left(totals, rank * totals[-1] / 100) for rank in ranks)
    return [math.exp(buckets[place] / _BUCKETS_PER_E) for place in places]


def percentiles(histogram: Mapping[int, int]) -> dict[str, float]:
    """The usual ones by name, or none if there were no calls."""
    if not histogram:
        return {}
    return dict(zip(PERCENTILES, percentiles_at(histogram, PERCENTILES.values()), strict=True))
