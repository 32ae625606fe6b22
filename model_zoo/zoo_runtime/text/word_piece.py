"""BERT's English tokenizer."""

import tokenizers

from zoo_runtime.text.base import Tokens
from zoo_runtime.text.characters import foreign_share, spell_out_symbols


class WordPiece:
    asset = "tokenizer.json"
    reads = "only English"

    def __init__(self, definition: bytes) -> None:
        tokenizer = tokenizers.Tokenizer.from_str(definition.decode())
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        special = {token.content: index for index, token in self._tokenizer.added_tokens.items()}
        self.opening, self.closing = [special["[CLS]"]], [special["[SEP]"]]
        self.padding_id = special["[PAD]"]
        self._unknown = special["[UNK]"]

    def encode(self, text: str) -> Tokens:
        ids = self._ids(text)
        if self._unknown in ids:
            text = spell_out_symbols(text)
            ids = self._ids(text)
        # The vocabulary has letters of many scripts, but the model never learnt their words.
        return Tokens(ids, max(foreign_share(text), ids.count(self._unknown) / max(len(ids), 1)))

    def _ids(self, text: str) -> list[int]:
        # A "[PAD]" in the text is three ordinary tokens, not padding.
        encoding = self._tokenizer.encode(
            text, add_special_tokens=False, encode_special_tokens=True
        )
        return encoding.ids
