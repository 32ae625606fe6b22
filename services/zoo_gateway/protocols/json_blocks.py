"""Reads a rectangular nest of JSON numbers without building its lists.

An image is mostly lists, one for each pixel, and making and walking those is most of the time that
its request takes. Its brackets and commas alone prove its shape.
"""

import math
from typing import NamedTuple

import orjson

from zooserve.limits import MAX_RANK

_NUMBERS_AND_SPACE = b"0123456789+-.eE \t\r\n"


class Block(NamedTuple):
    elements: list[int | float]
    shape: list[int]


def read_block(text: bytes) -> Block | None:
    """`text` is valid JSON. `None` if it is not such a nest, or has an empty list."""
    shape = _shape(text.translate(None, _NUMBERS_AND_SPACE))
    if shape is None:
        return None
    try:
        elements = orjson.loads(b"[%b]" % text.translate(None, b"[]"))
    except orjson.JSONDecodeError:
        return None
    return Block(elements, shape) if len(elements) == math.prod(shape) else None


def _shape(skeleton: bytes) -> list[int] | None:
    """Measures the first list at each depth, and rebuilds the whole from those."""
    rank = len(skeleton) - len(skeleton.lstrip(b"["))
    if not 0 < rank <= MAX_RANK:
        return None
    shape: list[int] = []
    rebuilt = b""
    for inner in range(1, rank + 1):
        length = skeleton.find(b"]" * inner) + inner - (rank - inner)
        shape.insert(0, (length - 1) // (len(rebuilt) + 1))
        rebuilt = b"[%b%b]" % ((rebuilt + b",") * (shape[0] - 1), rebuilt)
    return shape if min(shape) > 0 and rebuilt == skeleton else None
