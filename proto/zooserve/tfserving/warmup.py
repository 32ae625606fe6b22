"""The requests that a SavedModel ships for warming it up."""

import struct
from collections.abc import Iterator
from pathlib import Path

import google_crc32c
from google.protobuf.message import DecodeError

from zooserve.descriptors import Message
from zooserve.errors import FailedPrecondition
from zooserve.tfserving.messages import PredictionLog

WARMUP_FILE = Path("assets.extra/tf_serving_warmup_requests")
MAX_RECORDS = 1000


def read_warmup(version_folder: Path) -> list[Message]:
    """The `PredictionLog`s, if there is a file. Raises `FailedPrecondition` for a bad one."""
    path = version_folder / WARMUP_FILE
    if not path.exists():
        return []
    try:
        logs = [PredictionLog.FromString(record) for record in _records(path.read_bytes())]
    except (DecodeError, OverflowError, struct.error, ValueError) as error:
        raise FailedPrecondition(f"{WARMUP_FILE} is damaged: {error}") from error
    if len(logs) > MAX_RECORDS:
        raise FailedPrecondition(f"{WARMUP_FILE} has {len(logs)} records; {MAX_RECORDS} at most")
    return logs


def _records(content: bytes) -> Iterator[bytes]:
    """A TFRecord is a length and a payload, each followed by its checksum."""
    position = 0
    while position < len(content):
        length = int.from_bytes(_checked(content, position, 8), "little")
        yield _checked(content, position + 12, length)
        position += length + 16


def _checked(content: bytes, start: int, length: int) -> bytes:
    piece = content[start : start + length]
    crc = google_crc32c.value(piece)
    masked = ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF
    if struct.unpack_from("<I", content, start + length) != (masked,):
        raise ValueError(f"wrong checksum at byte {start}")
    return piece
