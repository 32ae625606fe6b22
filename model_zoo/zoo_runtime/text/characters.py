"""What Unicode knows about characters that a vocabulary lacks."""

import re
import unicodedata

_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
# Selectors that ask for a symbol in colour or as text, and the joiner of compound emoji.
_EMOJI_GLUE = re.compile("[\ufe0e\ufe0f\u200d]")
_EMOJI_BLOCKS = range(0x1F300, 0x1FB00)


def spell_out_symbols(text: str) -> str:
    """Replace each emoji or pictograph with its name, so that no two of them read alike."""
    return _NOT_ASCII.sub(lambda match: _spell_out(match[0]), text)


def _spell_out(character: str) -> str:
    if unicodedata.category(character) == "So" or ord(character) in _EMOJI_BLOCKS:
        # The newest emoji have no name in Python's tables yet.
        name = unicodedata.name(character, f"emoji {ord(character):x}")
        return f" {name.lower()} "
    return "" if _EMOJI_GLUE.match(character) else character


def foreign_share(text: str) -> float:
    """The share of the letters that are not Latin."""
    if text.isascii():
        return 0.0
    letters = list(filter(str.isalpha, unicodedata.normalize("NFKC", text)))
    foreign = sum("LATIN" not in unicodedata.name(letter, "") for letter in letters)
    return foreign / max(len(letters), 1)
