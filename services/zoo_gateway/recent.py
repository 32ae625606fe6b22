"""A small sample of the calls that an endpoint has answered, kept only in memory."""

from collections import deque

from zoo_gateway.joining import content_bytes
from zooserve.tensors import Tensors

_KEPT = 16
_ONE_IN = 64
_LARGEST_BYTES = 512 << 10


class RecentCalls:
    """Keeps the first few calls, and then one in every so many."""

    def __init__(self) -> None:
        self.inputs: deque[Tensors] = deque(maxlen=_KEPT)
        self._offered = 0

    def offer(self, inputs: Tensors) -> None:
        self._offered += 1
        is_due = len(self.inputs) < _KEPT or not self._offered % _ONE_IN
        if is_due and content_bytes(inputs) <= _LARGEST_BYTES:
            self.inputs.append(inputs)
