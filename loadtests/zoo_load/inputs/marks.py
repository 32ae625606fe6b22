"""Writing a serial number into a sample, where it changes the bytes but hardly the meaning.

Inputs with different numbers differ, so uniqueness is certain and needs no memory of past calls.
"""

import math
from collections.abc import Callable

import numpy as np

from zooserve.tensors import Array, Tensors, strings

SERIAL_BITS = 32
_VOCABULARY = b"""
    a the man woman child dog cat plays runs eats reads watches sings music ball bread book
    river market city garden red small old quickly today in near with under and bird
"""
WORDS = _VOCABULARY.split()

_BLANKS = bytes.maketrans(b"01", b" \t")
# The low bits of an element that may change: a float's mantissa, or an integer's last bit.
_SPARE_BITS = {"float64": 52, "float32": 23, "float16": 10, "bfloat16": 7}
# Stands in for zero, whose low bits would make it subnormal, which processors compute slowly.
_NEAR_ZERO = 2.0**-14

Spelling = Callable[[int], bytes]


def in_blanks(serial: int) -> bytes:
    """Image decoders, tokenizers and table columns all ignore trailing white space."""
    return f"{serial % 2**SERIAL_BITS:0{SERIAL_BITS}b}".encode().translate(_BLANKS)


def in_words(serial: int) -> bytes:
    """For made-up text, which is then new even to a cache of tokens."""
    return b"".join([b" " + WORDS[serial >> shift & 31] for shift in range(0, SERIAL_BITS, 5)])


class Marker:
    """Marks the roomiest tensor of numbers or, if that is too small, every string."""

    def __init__(self, inputs: Tensors, spell: Spelling) -> None:
        self._inputs = inputs
        self._spell = spell
        rooms = {name: min(_room(tensor), SERIAL_BITS) for name, tensor in inputs.items()}
        self._name = max(
            rooms, key=lambda it: (rooms[it], inputs[it].dtype.kind == "f"), default=""
        )
        room = rooms.get(self._name, 0)
        texts = [name for name, it in inputs.items() if it.dtype.hasobject and it.size]
        self._texts = texts if room < SERIAL_BITS else []
        # How many serial numbers give different inputs.
        self.variety: int = 2 ** (SERIAL_BITS if self._texts else room)
        self._digits = _Digits(inputs[self._name], room) if room and not self._texts else None

    def mark(self, serial: int) -> Tensors:
        marked = self._inputs.copy()
        if self._digits:
            marked[self._name] = self._digits.write(serial)
        elif self._texts:
            suffix = self._spell(serial)
            for name in self._texts:
                texts = marked[name]
                marked[name] = strings([it + suffix for it in texts.flat]).reshape(texts.shape)
        return marked


class _Digits:
    """Spreads a number thinly over the low bits of a tensor's first elements."""

    def __init__(self, tensor: Array, bits: int) -> None:
        self._tensor = tensor
        count = min(tensor.size, bits)
        width = math.ceil(bits / count)
        self._unsigned = np.dtype(f"u{tensor.itemsize}")
        self._shifts = np.arange(count, dtype=np.uint64) * np.uint64(width)
        self._mask = np.uint64(2**width - 1)
        head = tensor.flat[:count]
        if tensor.dtype.name in _SPARE_BITS:
            head[head == 0] = _NEAR_ZERO
        elif tensor.dtype.kind != "b":
            head[head > 0] -= 1  # so that an id never grows past the end of its table
        self._cleared = head.view(self._unsigned) & ~self._mask

    def write(self, serial: int) -> Array:
        tensor = self._tensor.copy()
        digits = np.uint64(serial % 2**SERIAL_BITS) >> self._shifts & self._mask
        tensor.reshape(-1).view(self._unsigned)[: len(digits)] = self._cleared | digits
        return tensor


def _room(tensor: Array) -> int:
    return tensor.size * _SPARE_BITS.get(tensor.dtype.name, int(tensor.dtype.kind in "biu"))
