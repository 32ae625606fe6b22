"""A text as the model will read it: checked, tokenised and cut into windows."""

from itertools import pairwise
from typing import NamedTuple

from zoo_runtime.text.base import Tokenizer
from zooserve.errors import InvalidInput
from zooserve.limits import MAX_TEXT_BYTES

# From this share on, a score would say more about what is unknown than about the text.
MAX_UNREAD = 0.25


class Passage(NamedTuple):
    """`windows` are near-equal runs of ids, each ready for the model; a blank text has none.

    Each of `remarks` completes a sentence whose subject is the text.
    """

    windows: list[list[int]]
    remarks: list[str]


def read_passage(content: bytes, tokenizer: Tokenizer, window: int | None) -> Passage:
    """Raises `InvalidInput` with a message that completes a sentence about the text."""
    if len(content) > MAX_TEXT_BYTES:
        raise InvalidInput(f"has {len(content):,} bytes, and the limit is {MAX_TEXT_BYTES:,}")
    try:
        ids, unread = tokenizer.encode(content.decode())
    except UnicodeDecodeError as error:
        raise InvalidInput(f"is not UTF-8 text: {error.reason} at byte {error.start}") from error
    if unread >= MAX_UNREAD:
        raise InvalidInput(
            f"cannot be read: {unread:.0%} of it is unknown to this model, "
            f"which reads {tokenizer.reads}"
        )
    if not ids:
        return Passage([], ["has no words"])

    remarks = ["has characters that this model cannot read"] if unread else []
    count = -(-len(ids) // (window or len(ids)))
    if count > 1:
        remarks.append(f"has {len(ids):,} tokens, and was read as the average of {count} parts")
    cuts = (len(ids) * part // count for part in range(count + 1))
    return Passage(
        [tokenizer.opening + ids[start:end] + tokenizer.closing for start, end in pairwise(cuts)],
        remarks,
    )
