"""A histogram that costs a call one `append`.

The client library takes a lock and scans the bounds for each value, which is a tenth of a small
call's time. One event loop needs no lock, and NumPy sorts values into buckets a thousand at once.
"""

from collections.abc import Sequence

import numpy as np

_UNSORTED_VALUES = 1024


class Histogram:
    def __init__(self, bounds: Sequence[float]) -> None:
        self._bounds = np.array(bounds)
        self._counts = np.zeros(len(bounds) + 1, np.int64)
        self._total = 0.0
        self._unsorted: list[float] = []

    @property
    def count(self) -> int:
        return int(self._counts.sum()) + len(self._unsorted)

    def add(self, value: float) -> None:
        self._unsorted.append(value)
        if len(self._unsorted) >= _UNSORTED_VALUES:
            self._sort()

    def add_all(self, values: Sequence[float]) -> None:
        self._unsorted += values
        if len(self._unsorted) >= _UNSORTED_VALUES:
            self._sort()

    def read(self, scale: float = 1) -> tuple[list[tuple[str, int]], float]:
        """Prometheus's cumulative buckets and the sum, with values multiplied by `scale`."""
        self._sort()
        names = [*(f"{bound * scale:g}" for bound in self._bounds), "+Inf"]
        return list(zip(names, self._counts.cumsum().tolist(), strict=True)), self._total * scale

    def _sort(self) -> None:
        values = np.array(self._unsorted)
        self._unsorted.clear()
        self._counts += np.bincount(self._bounds.searchsorted(values), minlength=len(self._counts))
        self._total += float(values.sum())
