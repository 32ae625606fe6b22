"""What is counted: for each way of calling a model, and for each loaded version."""

from collections import Counter, defaultdict

from zoo_gateway.metrics.histogram import Histogram
from zoo_gateway.tracing import ENGINE, QUEUE, STAGES, current_trace

# TensorFlow Serving's bounds, on which its users' dashboards rely: 10 µs, growing by 1.8.
TF_SERVING_BOUNDS = [1e-5 * 1.8**step for step in range(33)]
_SECOND_BOUNDS = [first * 10.0**power for power in range(-5, 2) for first in (1, 1.5, 2, 3, 5, 7)]
_BATCH_BOUNDS = [2**power for power in range(11)]


class CallMeter:
    """One model, through one method of one protocol."""

    def __init__(self) -> None:
        self.answered = Histogram(TF_SERVING_BOUNDS)
        self.failed: Counter[str] = Counter()


class VersionMeter:
    """Times are in seconds. `model_engine` is the engine's time over all of a model's versions."""

    def __init__(self, model_engine: Histogram | None = None) -> None:
        self.answered = Histogram(_SECOND_BOUNDS)
        self.failed: Counter[str] = Counter()
        self.stages = {stage: Histogram(_SECOND_BOUNDS) for stage in STAGES}
        self.batch_calls = Histogram(_BATCH_BOUNDS)
        self.lookups: dict[str, int] = defaultdict(int)
        self._model_engine = model_engine

    def count_stage(self, stage: str, seconds: float) -> None:
        """From the call's own task."""
        self.stages[stage].add(seconds)
        if (trace := current_trace.get()) is not None:
            trace[stage] += seconds

    def count_batch(self, waits: list[float], engine_seconds: float) -> None:
        """Each call is given the whole batch's time in the engine, since it waited for all."""
        in_engine = [engine_seconds] * len(waits)
        self.batch_calls.add(len(waits))
        self.stages[QUEUE].add_all(waits)
        self.stages[ENGINE].add_all(in_engine)
        if self._model_engine:
            self._model_engine.add_all(in_engine)
