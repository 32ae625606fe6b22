"""The bag-of-words tokenizer: sentences, words, stop words, stems, and a hash of each stem.

Hashing needs no vocabulary, so a word that training never saw counts like any other.
"""

import functools
import hashlib
import re
import unicodedata

from snowballstemmer.english_stemmer import EnglishStemmer

from zoo_runtime.text.base import Tokens
from zoo_runtime.text.characters import foreign_share, spell_out_symbols

ID_COUNT = 1 << 20

_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|\n\s*\n")
# A number keeps its decimal point or separators, and a word its apostrophe.
_WORD = re.compile(r"\d+(?:[.,]\d+)+|[^\W_]+(?:'[^\W_]+)*")
_ACCENT = re.compile("[\u0300-\u036f]")
# Anything longer is a code or an address, on which the stemmer's time grows too fast.
_LONGEST_WORD = 40
# Negations are left out of the list: they change what a sentence says.
_STOP_WORDS = frozenset(
    """a about am an and are as at be been being but by did do does for from had has have he her
    him his i if in into is it it's its me my of on onto or our she so some than that the their
    them then there these they this those to us was we were which while who will with would you
    your""".split()  # noqa: SIM905
)


class Stems:
    reads = "only English"
    padding_id = 0

    def __init__(self) -> None:
        self.opening: list[int] = []
        self.closing: list[int] = []

    def encode(self, text: str) -> Tokens:
        """A stem counts once in each sentence. Stop words count only if there is nothing else."""
        text = spell_out_symbols(text)
        sentences = [_WORD.findall(sentence) for sentence in _SENTENCE_BREAK.split(_fold(text))]
        telling = [[word for word in words if word not in _STOP_WORDS] for words in sentences]
        ids = [
            stem
            for words in (telling if any(telling) else sentences)
            for stem in dict.fromkeys(map(_word_id, words))
        ]
        return Tokens(ids, foreign_share(text))


def _fold(text: str) -> str:
    """Lower case, with no accents and straight apostrophes."""
    return _ACCENT.sub("", unicodedata.normalize("NFKD", text)).casefold().replace("’", "'")


def _word_id(word: str) -> int:
    return _stem_id(word) if len(word) <= _LONGEST_WORD else _hash(word)


@functools.lru_cache(maxsize=1 << 15)
def _stem_id(word: str) -> int:
    # A stemmer holds the word that it is working on, so threads cannot share one.
    return _hash(EnglishStemmer().stemWord(word))


def _hash(stem: str) -> int:
    """Any id but that of padding."""
    digest = hashlib.blake2b(stem.encode(), digest_size=8).digest()
    return 1 + int.from_bytes(digest) % (ID_COUNT - 1)
