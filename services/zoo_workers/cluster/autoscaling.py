"""The load signal for Ray Serve's autoscaler: how busy the replicas are.

Its own signal counts calls in flight, which the gateway's batching keeps flat under any load.
Ray copies this module into its controller, so it imports nothing of ours.
"""

import time
from typing import Any

_BUSY = "busy_share"
_TARGET_SHARE = 0.7

TIMING = {
    "metrics_interval_s": 2.0,
    "look_back_period_s": 6.0,
    "upscale_delay_s": 4.0,
    "downscale_delay_s": 60.0,
}


class BusyMeter:
    """Create and read it on the replica's event loop, and add to `engine_seconds` there."""

    def __init__(self, threads: int) -> None:
        self.engine_seconds = 0.0
        self._threads = threads
        self._since = time.monotonic(), time.thread_time()

    def read(self) -> dict[str, float]:
        """The share of the time since the last reading for which the tighter limit was in use.

        A slow model fills the engine's threads. A quick one fills the event loop, on which it runs.
        """
        now = time.monotonic(), time.thread_time()
        elapsed, on_loop = now[0] - self._since[0], now[1] - self._since[1]
        busy = max(self.engine_seconds / self._threads, on_loop) if self.engine_seconds else 0.0
        self.engine_seconds, self._since = 0.0, now
        return {_BUSY: busy / elapsed}


def follow_busy_share(context: Any) -> tuple[float, dict[str, Any]]:
    """The replicas that the load calls for; Ray Serve applies the delays and the bounds."""
    shares = (context.aggregated_metrics or {}).get(_BUSY)
    if not shares:
        return context.target_num_replicas, {}
    return sum(shares.values()) / _TARGET_SHARE, {}
