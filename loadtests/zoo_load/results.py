"""Latencies by model, and how they stand against the objectives."""

from array import array
from dataclasses import dataclass, field

import numpy as np

from zoo_load.plan import Objectives

PERCENTILES = {"p50": 50, "p95": 95, "p99": 99}


@dataclass
class Tally:
    """Every latency is kept, because Locust's own statistics round to whole milliseconds."""

    milliseconds: "array[float]" = field(default_factory=lambda: array("f"))
    failures: int = 0
    first_error: str = ""

    def add(self, milliseconds: float, error: Exception | None) -> None:
        if error is None:
            self.milliseconds.append(milliseconds)
        else:
            self.failures += 1
            self.first_error = self.first_error or str(error)

    @property
    def calls(self) -> int:
        return len(self.milliseconds) + self.failures

    def percentiles(self) -> dict[str, float]:
        """Of the calls that succeeded, if any did."""
        if not self.milliseconds:
            return {}
        values = np.percentile(self.milliseconds, list(PERCENTILES.values()))
        return dict(zip(PERCENTILES, values.tolist(), strict=True))

    def misses(self, objectives: Objectives) -> list[str]:
        if not self.calls:
            return ["no call was answered"]
        missed = [
            f"{name} is {value:.2f} ms, above {limit:g} ms"
            for name, value in self.percentiles().items()
            if (limit := getattr(objectives, name)) is not None and value > limit
        ]
        if self.failures > objectives.errors * self.calls:
            missed.append(f"{self.failures} of {self.calls} calls failed: {self.first_error}")
        return missed
