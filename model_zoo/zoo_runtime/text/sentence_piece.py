"""The multilingual tokenizer, with XLM-RoBERTa's ids.

The hub's `tokenizer.json` gives the same ids, but takes six times the memory of this library.
"""

import sentencepiece

from zoo_runtime.text.base import Tokens
from zoo_runtime.text.characters import spell_out_symbols

# XLM-RoBERTa puts four special tokens first, where SentencePiece has three.
_START, _PADDING, _END, _UNKNOWN = range(4)
_SHIFT = 1


class SentencePiece:
    asset = "sentencepiece.bpe.model"
    reads = "the scripts of about 100 languages"
    padding_id = _PADDING

    def __init__(self, model: bytes) -> None:
        self.opening, self.closing = [_START], [_END]
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)
        self._unknown = self._processor.unk_id()

    def encode(self, text: str) -> Tokens:
        pieces = self._processor.encode(text)
        if self._unknown not in pieces:
            return Tokens([piece + _SHIFT for piece in pieces])
        text = self._spell_out_unknown(text)
        ids = [
            _UNKNOWN if piece == self._unknown else piece + _SHIFT
            for piece in self._processor.encode(text)
        ]
        return Tokens(ids, self._unknown_share(text))

    def _spell_out_unknown(self, text: str) -> str:
        names = {ord(symbol): spell_out_symbols(symbol) for symbol in self._unknown_in(text)}
        return text.translate(names)

    def _unknown_share(self, text: str) -> float:
        """By character, since one unknown token stands for a run of any length."""
        unknown, visible = self._unknown_in(text), "".join(text.split())
        return sum(character in unknown for character in visible) / max(len(visible), 1)

    def _unknown_in(self, text: str) -> set[str]:
        return {
            character
            for character in set(text)
            if self._unknown in self._processor.encode(character)
        }
