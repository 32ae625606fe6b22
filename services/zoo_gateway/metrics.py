"""Counts and timings in Prometheus's format, under TensorFlow Serving's names.

The client library takes a lock for each update, which one event loop does not need, so updates go
to plain lists and the library only writes them out.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate

from prometheus_client import generate_latest
from prometheus_client.core import HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

_PREFIX = ":tensorflow:serving:"
_MICROSECOND_BOUNDS = [10 * 1.8**step for step in range(33)]


class _Histogram:
    def __init__(self) -> None:
        self.counts = [0] * (len(_MICROSECOND_BOUNDS) + 1)
        self.total = 0.0

    def add(self, seconds: float, times: int = 1) -> None:
        microseconds = seconds * 1e6
        self.counts[bisect_left(_MICROSECOND_BOUNDS, microseconds)] += times
        self.total += microseconds * times


class Metrics(Collector):
    def __init__(self) -> None:
        self._calls: Counter[tuple[str, str]] = Counter()
        self._latency: dict[tuple[str, ...], _Histogram] = defaultdict(_Histogram)
        self._engine: dict[tuple[str, ...], _Histogram] = defaultdict(_Histogram)

    def count_call(self, model: str, api: str, entry: str, status: str, seconds: float) -> None:
        """`model` must be a known name or empty, so that clients cannot add label values."""
        self._calls[model, status] += 1
        if status == "OK":
            self._latency[model, api, entry].add(seconds)

    def count_batch(self, model: str, calls: int, seconds: float) -> None:
        self._engine[model, "Predict", "zooserve"].add(seconds, calls)

    def render(self) -> bytes:
        # The library would add `_total` to a counter's name, so ours passes through it untyped.
        return generate_latest(self).replace(b"request_count untyped\n", b"request_count counter\n")

    def collect(self) -> Iterator[Metric]:
        calls = Metric(f"{_PREFIX}request_count", "Calls by model and status.", "unknown")
        for (model, status), count in self._calls.items():
            calls.add_sample(calls.name, {"model_name": model, "status": status}, count)
        yield calls
        yield _family("request_latency", "successful call", "entrypoint", self._latency)
        yield _family("runtime_latency", "call's batch in the engine", "runtime", self._engine)


def _family(
    name: str, what: str, last_label: str, series: Mapping[tuple[str, ...], _Histogram]
) -> Metric:
    family = HistogramMetricFamily(
        _PREFIX + name, f"Microseconds per {what}.", labels=["model_name", "API", last_label]
    )
    bounds = [*(f"{bound:g}" for bound in _MICROSECOND_BOUNDS), "+Inf"]
    for labels, histogram in series.items():
        buckets = list(zip(bounds, accumulate(histogram.counts), strict=True))
        family.add_metric(labels, buckets, histogram.total)
    return family
