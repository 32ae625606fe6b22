"""The step that turns text into token ids."""

from typing import Literal

import msgspec


class TextStep(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag="text"):
    """`sentencepiece` reads any script; `wordpiece` and `stems` read English.

    `window` is the most tokens of a text that the model reads at once; `None` is no limit.
    """

    revision: Literal[1] = 1
    tokenizer: Literal["sentencepiece", "wordpiece", "stems"]
    window: int | None = None
