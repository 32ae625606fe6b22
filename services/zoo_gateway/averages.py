"""What something has lately cost."""

_NEWEST_WEIGHT = 0.3


class RecentCost:
    """`seconds` is zero until the first measurement, and never afterwards."""

    def __init__(self) -> None:
        self.seconds = 0.0

    def learn(self, measured: float) -> None:
        known = self.seconds or measured
        blended = known + _NEWEST_WEIGHT * (measured - known)
        # A first run includes setting up, so a much quicker one is believed at once.
        self.seconds = max(min(blended, 4 * measured), 1e-15)
