"""When two spellings of a name or a value mean the same, and when a cell means nothing."""

import unicodedata
from collections.abc import Sequence

# Not `nan`, which is a non-finite number and so an error, nor `none`, which is a fair category.
_GAPS = frozenset({"", "na", "n/a", "n.a", "#n/a", "<na>", "null", "\\n", "?", "-", "--"})
# What word processors make of quotes and dashes, and the invisible characters that pasting leaves.
_PLAIN = str.maketrans("‘’“”‐‑–—−", "''\"\"-----", "\0\u200b\ufeff")
_MOST_LISTED = 30


def category_key(value: str) -> str:
    """The value without its case, typography, extra spaces and full stop; empty for a gap."""
    key = " ".join(_fold(value).split()).removesuffix(".")
    return "" if key in _GAPS else key


def name_key(name: str) -> str:
    """A column's name without its case, spaces and underscores."""
    return "".join(_fold(name).replace("_", " ").split())


def is_gap(cell: str) -> bool:
    return not category_key(cell)


def quoted(value: str) -> str:
    """A value as a message shows it: on one line, and short whatever the sender wrote."""
    return repr(value if len(value) <= 60 else f"{value[:57]}...")


def listed(values: Sequence[str]) -> str:
    shown = ", ".join(map(quoted, values[:_MOST_LISTED]))
    hidden = len(values) - _MOST_LISTED
    return f"{shown} and {hidden} more" if hidden > 0 else shown


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().translate(_PLAIN)
