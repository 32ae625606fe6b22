"""What every tokenizer provides."""

from typing import NamedTuple, Protocol


class Tokens(NamedTuple):
    """A text's ids, and the share of the text, from 0 to 1, that the model cannot read."""

    ids: list[int]
    unread: float = 0.0


class Tokenizer(Protocol):
    """Safe to share between threads. The model expects `opening + ids + closing`."""

    # Completes "this model reads ...".
    reads: str
    opening: list[int]
    closing: list[int]
    padding_id: int

    def encode(self, text: str) -> Tokens: ...
