"""The kinds of number that options take."""

import math
from typing import Any

import click


class FiniteRange(click.FloatRange):
    """Click's own range lets `nan` through, since it is neither below nor above anything."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


COUNT = click.IntRange(min=1)
PORT = click.IntRange(0, 65_535)
POSITIVE = FiniteRange(0, min_open=True)
SHARE = FiniteRange(0, 1)
