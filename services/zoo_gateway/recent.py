"""A small sample of the calls that an endpoint has answered, kept only in memory."""

from collections import deque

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
        if (len(self.inputs) < _KEPT or not self._offered % _ONE_IN) and _size(
            inputs
        ) <= _LARGEST_BYTES:
            self.inputs.append(inputs)


def _size(tensors: Tensors) -> int:
    size = sum(tensor.nbytes for tensor in tensors.values())
    if size <= _LARGEST_BYTES:  # or the strings are too many to be worth measuring
        size += sum(sum(map(len, it.flat)) for it in tensors.values() if it.dtype.hasobject)
    return size
