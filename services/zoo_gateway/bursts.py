"""Tells whether calls are arriving back to back, so that a batch is worth holding open.

Under load, a batch that left at once would leave behind calls that are already on this machine, in
sockets or in gRPC's core, and each would pay for a hop of its own.
"""

from time import perf_counter

# A burst is over after a silence of this much for each call in it, so light load hardly waits.
_SILENCE_PER_CALL_SECONDS = 0.000_06
_LONGEST_SILENCE_SECONDS = 0.000_5
_LONGEST_HOLD_SECONDS = 0.001
# Calls that run as fast as they are handed over never meet in the queue, so a run of lone calls
# in quick succession is now and then held as if it were a burst of this size.
_TRIAL_CALLS = 4
_BATCHES_BETWEEN_TRIALS = 32


class Bursts:
    def __init__(self) -> None:
        self._first = self._latest = 0.0
        self._expected_calls = 1
        self._quick_lone_calls = 0

    def note_arrival(self, now: float, opens_batch: bool) -> None:
        if opens_batch:
            self._first = now
            if now - self._latest < _LONGEST_SILENCE_SECONDS:
                self._quick_lone_calls += 1
        self._latest = now

    def note_departure(self, calls: int) -> None:
        self._expected_calls = (self._expected_calls + calls) // 2
        if calls > 1:
            self._quick_lone_calls = 0
        elif self._quick_lone_calls >= _BATCHES_BETWEEN_TRIALS:
            self._quick_lone_calls, self._expected_calls = 0, _TRIAL_CALLS

    def more_is_coming(self, queued: int) -> bool:
        calls = max(queued, self._expected_calls)
        if calls == 1:
            return False
        now = perf_counter()
        silence = min(calls * _SILENCE_PER_CALL_SECONDS, _LONGEST_SILENCE_SECONDS)
        return now - self._latest < silence and now - self._first < _LONGEST_HOLD_SECONDS
