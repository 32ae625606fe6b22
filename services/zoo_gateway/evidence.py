"""What a trial has shown of a candidate beside the live version, and whether that is damning."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from zoo_runtime.checks import largest_error
from zooserve.tensors import NOTES, Tensors
from zooserve.v1 import inference_pb2 as pb

_WINDOW = 1000
_FEWEST_ERRORS = 5
_ERROR_SHARE = 0.01
# A call is slow if it takes twice the live version's p99, and some milliseconds more.
_SLOW_FACTOR = 2
_SLOW_MARGIN_SECONDS = 0.005
_FEWEST_TIMINGS = 100
_FEWEST_SLOW = 20
_SLOW_SHARE = 0.03
# Without labels to compare, answers disagree if they differ by this share of their size.
_DISAGREEMENT = 0.05


@dataclass
class Evidence:
    """`errors` counts the calls that the candidate failed and the live version answered."""

    calls: int = 0
    errors: int = 0
    compared: int = 0
    disagreements: int = 0
    shed: int = 0
    recent_failures: deque[bool] = field(default_factory=lambda: deque(maxlen=_WINDOW))
    live_seconds: deque[float] = field(default_factory=lambda: deque(maxlen=_WINDOW))
    candidate_seconds: deque[float] = field(default_factory=lambda: deque(maxlen=_WINDOW))

    def count(self, failed: bool) -> None:
        self.calls += 1
        self.errors += failed
        self.recent_failures.append(failed)

    def compare(self, live: Tensors, candidate: Tensors) -> None:
        self.compared += 1
        names = ["label"] if "label" in live else live.keys() - {NOTES}
        picked = ({name: it[name] for name in names if name in it} for it in (live, candidate))
        self.disagreements += largest_error(*picked) > _DISAGREEMENT

    def verdict(self) -> str | None:
        """Why the candidate is clearly worse, if it is."""
        failed, calls = sum(self.recent_failures), len(self.recent_failures)
        if failed >= max(_FEWEST_ERRORS, _ERROR_SHARE * calls):
            return f"it failed {failed} of {calls} calls that the live version answered"
        if len(self.live_seconds) >= _FEWEST_TIMINGS and self.candidate_seconds:
            usual = np.percentile(self.live_seconds, 99)
            seconds = np.array(self.candidate_seconds)
            slow = np.count_nonzero(seconds > _SLOW_FACTOR * usual + _SLOW_MARGIN_SECONDS)
            if slow >= max(_FEWEST_SLOW, _SLOW_SHARE * len(seconds)):
                own = np.percentile(seconds, 99)
                return f"its p99 was {own * 1e3:.1f} ms, against {usual * 1e3:.1f} ms live"
        return None

    def report(self) -> pb.TrialReport:
        return pb.TrialReport(
            calls=self.calls,
            errors=self.errors,
            compared=self.compared,
            disagreements=self.disagreements,
            shed=self.shed,
            live=_latency(self.live_seconds),
            candidate=_latency(self.candidate_seconds),
        )


def _latency(seconds: deque[float]) -> pb.Latency:
    p50, p99 = np.percentile(seconds or [0], [50, 99]) * 1e3
    return pb.Latency(p50_ms=p50, p99_ms=p99)
