"""The step that turns table into a model's input."""

from typing import Literal

import msgspec


class TableStep(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag="table"):
    revision: Literal[1] = 1
