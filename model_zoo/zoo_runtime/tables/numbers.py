"""Reading a column of numbers, whichever way its author spells them.

One cell often cannot say whether its comma is a decimal mark, so the column decides as a whole.
Cells are judged by their shape, with every digit but 0 turned into 9: a long column has few shapes.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from zoo_runtime.tables.cells import is_gap, quoted
from zooserve.errors import InvalidInput
from zooserve.tensors import Array

POINT, COMMA = ".", ","

_TO_ASCII = {
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)},  # the full-width forms
    **str.maketrans("\xa0\u2009\u202f\u3000−–’￥", "    --'¥"),
}
_TO_SHAPE = str.maketrans("12345678", "9" * 8)
_TO_PYTHON = {
    POINT: str.maketrans("(", "-", ", ')"),
    COMMA: str.maketrans("(,", "-.", ". ')"),
}

_UNIT = (
    r"%|[A-Z]{0,2}[$¢£¤¥฿\u20a0-\u20c0]|kr\.?|Rs\.?|zł|Kč|Ft|元|円|원"
    r"|USD|EUR|GBP|JPY|CNY|INR|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|KRW|RUB|ZAR|SGD|HKD"
)
_AMOUNT = re.compile(
    rf"(?P<sign>[-+(]?) ?(?P<before>{_UNIT})? *(?P<inner_sign>[-+(]?)"
    rf"(?P<digits>[.,]?\d(?:[\d.,' ]*[\d.,])?)(?:[eE][-+]?\d+)? ?(?P<after>{_UNIT})?(?P<close>\)?)"
)
# Groups are of three digits, or of two before the last three as in India.
_DIGITS = {
    mark: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}(?:[{group} ']\d{{2,3}})*[{group} ']\d{{3}})(?:[{mark}]\d*)?"
    )
    for mark, group in ((POINT, COMMA), (COMMA, POINT))
}
_LONGEST_NUMBER = 400
_MARK_OF_CURRENCY = {"$": POINT, "£": POINT, "¥": POINT, "₹": POINT, "€": COMMA}

# Says where the cell with a given index is, for a message.
Locate = Callable[[int], str]


class _Spelling(NamedTuple):
    """The decimal marks under which a cell is a number, and its currency or percent sign."""

    marks: frozenset[str]
    unit: str


def is_number(cell: str) -> bool:
    return _spelling(cell.translate(_TO_ASCII).strip()) is not None


def proven_marks(cells: Sequence[str]) -> set[str]:
    """The decimal marks that a column of nothing but numbers and gaps shows beyond doubt."""
    shapes = set(_as_text(cells).translate(_TO_SHAPE).split("\n"))
    marks: set[str] = set()
    for shape in shapes:
        if is_gap(shape):
            continue
        if (spelling := _spelling(shape)) is None:
            return set()
        if len(spelling.marks) == 1:
            marks |= spelling.marks
    return marks


def parse_numbers(
    cells: Sequence[str], locate: Locate, usual_marks: Callable[[], set[str]] = set
) -> Array:
    """Read cells as float64, with NaN for gaps. `5%` is 5, and `(5)` is -5.

    `usual_marks` is asked only if the cells leave the decimal mark open, as `1,234` does.
    Raises `InvalidInput` for a cell that is no finite number, or that could be two.
    """
    if not cells:
        return np.empty(0)
    text = _as_text(cells)
    shapes = text.translate(_TO_SHAPE).split("\n")

    def blame(shape: str) -> str:
        row = shapes.index(shape)
        return f"{locate(row)}: {quoted(cells[row])}"

    spellings: dict[str, _Spelling] = {}
    for shape in dict.fromkeys(shapes):
        if spelling := _spelling(shape):
            spellings[shape] = spelling
        elif not is_gap(shape):
            raise InvalidInput(f"{blame(shape)} is not a finite number")

    unit = _shared_unit(spellings, blame)
    mark = _decimal_mark(spellings, unit, usual_marks, blame)
    bare = text.replace(unit, "").translate(_TO_PYTHON[mark]).split("\n")
    values = np.array(
        [
            float(cell) if shape in spellings else np.nan
            for cell, shape in zip(bare, shapes, strict=True)
        ]
    )
    for row in np.flatnonzero(np.isinf(values)).tolist():
        raise InvalidInput(f"{locate(row)}: {quoted(cells[row])} is not a finite number")
    return values


def _as_text(cells: Sequence[str]) -> str:
    """One cell to a line, so that a whole column is translated in one call."""
    text = "\n".join([cell.strip().replace("\n", "\r") for cell in cells])
    return text if text.isascii() else text.translate(_TO_ASCII)


def _spelling(cell: str) -> _Spelling | None:
    found = _AMOUNT.fullmatch(cell) if len(cell) <= _LONGEST_NUMBER else None
    if not found or (found["before"] and found["after"]):
        return None
    sign = found["sign"] + found["inner_sign"]
    if len(sign) > 1 or (sign == "(") != bool(found["close"]):
        return None
    marks = frozenset(mark for mark, digits in _DIGITS.items() if digits.fullmatch(found["digits"]))
    return _Spelling(marks, found["before"] or found["after"] or "") if marks else None


def _shared_unit(spellings: dict[str, _Spelling], blame: Callable[[str], str]) -> str:
    unit = next((spelling.unit for spelling in spellings.values() if spelling.unit), "")
    for shape, spelling in spellings.items():
        # A bare amount among dollars is dollars, but a bare 0.5 among percentages may be 50%.
        if spelling.unit != unit and (spelling.unit or (unit == "%" and "9" in shape)):
            raise InvalidInput(
                f"{blame(shape)} is not in {unit}, as other values of the column are"
            )
    return unit


def _decimal_mark(
    spellings: dict[str, _Spelling],
    unit: str,
    usual_marks: Callable[[], set[str]],
    blame: Callable[[str], str],
) -> str:
    proven: set[str] = set()
    for shape, spelling in spellings.items():
        if len(spelling.marks) == 1:
            proven |= spelling.marks
        if len(proven) > 1:
            raise InvalidInput(
                f"{blame(shape)} has another decimal mark than the values above it: "
                "use a point or a comma throughout the column"
            )
    if proven:
        return proven.pop()
    doubtful = [shape for shape in spellings if POINT in shape or COMMA in shape]
    if not doubtful:
        return POINT
    likely = usual_marks()
    # Money seldom has three decimals, so `$39,343` and `39.343 €` are thousands.
    if (mark := _MARK_OF_CURRENCY.get(unit)) and not any(mark in shape for shape in doubtful):
        likely = likely | {mark}
    if len(likely) != 1:
        raise InvalidInput(
            f"{blame(doubtful[0])} could have a decimal mark or a thousands separator, and nothing "
            "else says which: remove the separator, or add a fourth decimal"
        )
    return next(iter(likely))
