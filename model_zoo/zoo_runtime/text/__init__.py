"""Tokenizers: from text to the ids that a model reads."""

from collections.abc import Callable

from zoo_runtime.text.base import Tokenizer
from zoo_store.steps.text import TextStep


def open_tokenizer(step: TextStep, read_asset: Callable[[str], bytes]) -> Tokenizer:
    """The tokenizer that the step declares. Each imports only its own library."""
    match step.tokenizer:
        case "sentencepiece":
            from zoo_runtime.text.sentence_piece import SentencePiece

            return SentencePiece(read_asset(SentencePiece.asset))
        case "wordpiece":
            from zoo_runtime.text.word_piece import WordPiece

            return WordPiece(read_asset(WordPiece.asset))
        case "stems":
            from zoo_runtime.text.stems import Stems

            return Stems()
