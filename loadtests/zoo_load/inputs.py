"""Synthetic inputs for any model, no two alike, so that a cache cannot flatter the result."""

import itertools
import uuid
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from zooserve.errors import InvalidInput
from zooserve.inputs import Batch, Image, Input, Row, TextPair
from zooserve.tensors import ANY_SIZE, DEFAULT_SIGNATURE, RAW_SIGNATURE, STRING, Array, TensorSpec
from zooserve.v1 import inference_pb2 as pb
from zooserve.v1.tensors import decode_signature

_PICTURES = 32
_PHOTO_SIZE = (500, 375)
_VOCABULARY = """
    a the man woman child dog cat plays runs eats reads watches sings music ball bread book
    river market city garden red small old quickly today in near with under
"""
_WORDS = _VOCABULARY.split()


def make_inputs(info: pb.ModelInfo, random: np.random.Generator) -> Iterator[Input[Any]]:
    """An endless supply."""
    match info.preprocessing:
        case "digit":
            return _images([_digit(random) for _ in range(_PICTURES)])
        case "photo":
            return _images([_photo(random) for _ in range(_PICTURES)])
        case "text":
            return (TextPair(_sentence(random), _sentence(random)) for _ in itertools.count())
        case "table":
            columns = dict(info.signatures[RAW_SIGNATURE].inputs)
            return (
                Row({name: _cell(column, random) for name, column in columns.items()})
                for _ in itertools.count()
            )
    if DEFAULT_SIGNATURE not in info.signatures:
        raise InvalidInput(f"{info.name} has no {DEFAULT_SIGNATURE} signature to call")
    specs = decode_signature(info.signatures[DEFAULT_SIGNATURE]).inputs
    return (
        Batch({name: _tensor(spec, random) for name, spec in specs.items()}, DEFAULT_SIGNATURE)
        for _ in itertools.count()
    )


def _images(files: list[bytes]) -> Iterator[Input[Any]]:
    """Decoders ignore what follows an image, so a suffix makes each file new at no cost."""
    return (Image(file + uuid.uuid4().bytes) for file in itertools.cycle(files))


def _digit(random: np.random.Generator) -> bytes:
    page = np.full((96, 96), 255, np.uint8)
    corner = (int(random.integers(10, 30)), int(random.integers(65, 85)))
    cv2.putText(page, str(random.integers(10)), corner, cv2.FONT_HERSHEY_SIMPLEX, 2, (0,), 4)
    return cv2.imencode(".png", page)[1].tobytes()


def _photo(random: np.random.Generator) -> bytes:
    """Smooth noise, which compresses about as a photo does."""
    coarse = random.integers(256, size=(24, 32, 3), dtype=np.uint8)
    picture = cv2.resize(coarse, _PHOTO_SIZE, interpolation=cv2.INTER_CUBIC)
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes()


def _sentence(random: np.random.Generator) -> str:
    return " ".join(_WORDS[it] for it in random.integers(len(_WORDS), size=random.integers(5, 16)))


def _cell(column: pb.TensorInfo, random: np.random.Generator) -> float | str:
    if column.dtype != STRING:
        return random.uniform(column.low, column.high)
    return column.choices[random.integers(len(column.choices))] if column.choices else "other"


def _tensor(spec: TensorSpec, random: np.random.Generator) -> Array:
    shape = [1 if size == ANY_SIZE else size for size in spec.shape or ()]
    if spec.dtype == STRING:
        return np.full(shape, _sentence(random), dtype=object)
    # Whole numbers stay at 0 and 1, which are valid ids for any table or embedding.
    values = random.random(shape) if "float" in spec.dtype else random.integers(2, size=shape)
    return values.astype(spec.dtype)
