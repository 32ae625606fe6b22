"""Finding the highest rate at which the objectives are met."""

import math
from collections.abc import Callable

# The search ends when a rate that passed and one that failed are this close.
_PRECISION = 1.05
_LOWEST_RATE = 1.0


def highest_rate(passes: Callable[[float], bool], first: float) -> float | None:
    """Double or halve the rate until the verdict changes, then close in on the change."""
    good, bad, rate = 0.0, math.inf, first
    while bad > good * _PRECISION:
        if passes(rate):
            good = rate
        elif not good and rate <= _LOWEST_RATE:
            return None
        else:
            bad = rate
        if bad == math.inf:
            rate = good * 2
        else:
            rate = float(f"{math.sqrt(good * bad) if good else bad / 2:.3g}")
    return good
