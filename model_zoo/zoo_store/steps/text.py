"""The step that turns text into a model's input."""

from typing import Literal

import msgspec


class TextStep(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag="text"):
    revision: Literal[1] = 1
