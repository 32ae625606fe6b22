"""Keeps a gateway's meters, and writes them out for Prometheus.

No label's value comes from a client, and a version's series end when it is unloaded.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
    UnknownMetricFamily,
)
from prometheus_client.registry import Collector

from zoo_gateway.admission import Admission
from zoo_gateway.metrics.histogram import Histogram
from zoo_gateway.metrics.meters import TF_SERVING_BOUNDS, CallMeter, VersionMeter

_TF = ":tensorflow:serving:"
_VERSION = ("model", "version")
_MICROSECONDS = 1e6

Labels = tuple[str, ...]


class Metrics(Collector):
    def __init__(self) -> None:
        # By model, method and protocol. The model must be a known name, or empty.
        self.calls: dict[Labels, CallMeter] = defaultdict(CallMeter)
        self.queues: dict[str, Admission] = {}
        self._versions: dict[Labels, VersionMeter] = {}
        self._engines: dict[str, Histogram] = defaultdict(lambda: Histogram(TF_SERVING_BOUNDS))
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)

    @contextmanager
    def watching(self, model: str, version: int) -> Iterator[VersionMeter]:
        labels = model, str(version)
        meter = self._versions[labels] = VersionMeter(self._engines[model])
        try:
            yield meter
        finally:
            if self._versions.get(labels) is meter:  # else the number has been written again
                del self._versions[labels]

    def render(self) -> bytes:
        # The library would add `_total` to a counter's name, so this one passes through untyped.
        text = generate_latest(self._registry)
        return text.replace(b"request_count untyped\n", b"request_count counter\n")

    def collect(self) -> Iterator[Metric]:
        yield from self._calls_and_queues()
        yield from self._by_version()
        yield from self._as_tf_serving()

    def _calls_and_queues(self) -> Iterator[Metric]:
        calls: Counter[Labels] = Counter()
        for (model, _, protocol), status, count in self._statuses():
            calls[model, protocol.lower(), status] += count
        names = ("model", "protocol", "status")
        yield _values(CounterMetricFamily, "zooserve_calls", "Calls that ended.", names, calls)
        for unit in ("calls", "bytes"):
            queued: dict[Labels, int] = {
                (model,): getattr(it, unit) for model, it in self.queues.items()
            }
            meaning = f"The {unit} that wait or run."
            yield _values(GaugeMetricFamily, f"zooserve_queued_{unit}", meaning, ["model"], queued)

    def _by_version(self) -> Iterator[Metric]:
        meters = self._versions.items()
        yield _histograms(
            "zooserve_call_seconds",
            "From a parsed request to its outputs.",
            _VERSION,
            ((key, it.answered) for key, it in meters),
        )
        yield _histograms(
            "zooserve_stage_seconds",
            "A call's time in each stage that it passed through.",
            (*_VERSION, "stage"),
            (((*key, name), stage) for key, it in meters for name, stage in it.stages.items()),
        )
        yield _histograms(
            "zooserve_batch_calls",
            "Calls that went to the engine together.",
            _VERSION,
            ((key, it.batch_calls) for key, it in meters),
        )
        yield _values(
            CounterMetricFamily,
            "zooserve_errors",
            "Calls that reached a version and failed.",
            (*_VERSION, "status"),
            {(*key, status): count for key, it in meters for status, count in it.failed.items()},
        )
        yield _values(
            CounterMetricFamily,
            "zooserve_cache_lookups",
            "Answers by the tier that gave them, or `miss`.",
            (*_VERSION, "result"),
            {(*key, result): count for key, it in meters for result, count in it.lookups.items()},
        )

    def _as_tf_serving(self) -> Iterator[Metric]:
        calls: Counter[Labels] = Counter()
        for (model, _, _), status, count in self._statuses():
            calls[model, status] += count
        meaning, names = "Calls by model and status.", ("model_name", "status")
        yield _values(UnknownMetricFamily, f"{_TF}request_count", meaning, names, calls)
        yield _histograms(
            f"{_TF}request_latency",
            "Microseconds per successful call.",
            ("model_name", "API", "entrypoint"),
            ((key, it.answered) for key, it in self.calls.items()),
            _MICROSECONDS,
        )
        yield _histograms(
            f"{_TF}runtime_latency",
            "Microseconds per call's batch in the engine.",
            ("model_name", "API", "runtime"),
            (((model, "Predict", "zooserve"), it) for model, it in self._engines.items()),
            _MICROSECONDS,
        )

    def _statuses(self) -> Iterator[tuple[Labels, str, int]]:
        for labels, meter in self.calls.items():
            for status, count in {"OK": meter.answered.count, **meter.failed}.items():
                if count:
                    yield labels, status, count


def _values(
    kind: type[CounterMetricFamily | GaugeMetricFamily | UnknownMetricFamily],
    name: str,
    meaning: str,
    label_names: Sequence[str],
    series: Mapping[Labels, int],
) -> Metric:
    family = kind(name, meaning, labels=label_names)
    for labels, value in series.items():
        family.add_metric(labels, value)
    return family


def _histograms(
    name: str,
    meaning: str,
    label_names: Sequence[str],
    series: Iterable[tuple[Labels, Histogram]],
    scale: float = 1,
) -> Metric:
    family = HistogramMetricFamily(name, meaning, labels=label_names)
    for labels, histogram in series:
        if histogram.count:
            family.add_metric(labels, *histogram.read(scale))
    return family
