"""Asking about rows: values on the command line, a pair of texts, or a CSV file."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from zoo_cli.asking.answers import Answers, Record, origin_of
from zoo_cli.asking.target import Target
from zoo_runtime.tables import name_key, read_inputs
from zooserve.errors import InvalidInput, NotFound, ZooserveError, error_for_status
from zooserve.tensors import NOTES, RAW_SIGNATURE, Signature, Tensors, row_count, strings, take_rows
from zooserve.v1 import inference_pb2 as pb
from zooserve.v1.tensors import decode_signature, decode_tensors, encode_tensors

_CHUNK_CELLS = {"table": 20_000, "text": 128}


class _Chunk(NamedTuple):
    """The answers to the rows of one request."""

    values: list[float]
    notes: list[str]
    origin: Record


def ask_about_rows(target: Target, words: Sequence[str]) -> Answers:
    [output] = target.info.signatures[RAW_SIGNATURE].outputs
    tables = _read_rows(target.info, words)
    chunks = [chunk for rows in tables for chunk in _ask_in_chunks(target, rows, output)]
    records = (
        {output: value, "note": note, **origin} if note else {output: value, **origin}
        for values, notes, origin in chunks
        for value, note in zip(values, notes, strict=True)
    )
    return Answers(records, _columns(chunks))


def _read_rows(info: pb.ModelInfo, words: Sequence[str]) -> Iterator[Tensors]:
    signature = decode_signature(info.signatures[RAW_SIGNATURE])
    if info.preprocessing == "text" and len(words) == 2:
        yield {"a": strings([os.fsencode(words[0])]), "b": strings([os.fsencode(words[1])])}
    elif all(os.path.isfile(word) for word in words):  # noqa: PTH113  (any text may be asked about)
        yield from (read_inputs(Path(word), signature) for word in words)
    elif info.preprocessing == "text":
        raise InvalidInput(f"{info.name} takes two texts, or a CSV file with the columns a and b")
    else:
        yield _read_cells(info.name, signature, words)


def _read_cells(model: str, signature: Signature, words: Sequence[str]) -> Tensors:
    """Values go as text, so that the model's pipeline reads them as it would in any request."""
    if missing := [word for word in words if word.lower().endswith((".csv", ".tsv"))]:
        raise NotFound(f"there is no file called {missing[0]}")
    names = {name_key(name): name for name in signature.inputs}
    if all("=" in word for word in words):
        pairs = [word.partition("=") for word in words]
        return {names.get(name_key(key), key): strings([value]) for key, _, value in pairs}
    if len(names) > 1:
        example = " ".join(f'"{name}=..."' for name in signature.inputs)
        raise InvalidInput(f"{model} takes a CSV file, or one value per column: {example}")
    return {name: strings(words) for name in signature.inputs}


def _ask_in_chunks(target: Target, rows: Tensors, output: str) -> Iterator[_Chunk]:
    step = max(1, _CHUNK_CELLS[target.info.preprocessing] // len(rows))
    starts = range(0, row_count(rows), step)

    def write(start: int, request: pb.PredictRequest) -> None:
        request.tensors.signature = RAW_SIGNATURE
        encode_tensors(take_rows(rows, start, start + step), request.tensors.inputs)

    for start, response in zip(starts, target.ask(starts, write), strict=True):
        if response.HasField("error"):
            raise _renumber(response.error, start)
        outputs = decode_tensors(response.tensors.outputs)
        values = outputs[output].tolist()
        notes = list(map(bytes.decode, outputs[NOTES])) if NOTES in outputs else [""] * len(values)
        yield _Chunk(values, notes, origin_of(response))


def _columns(chunks: list[_Chunk]) -> Iterator[list[str]]:
    yield [f"{it:.7g}" if abs(it) < 1e7 else f"{it:.0f}" for chunk in chunks for it in chunk.values]
    yield list(
        chain.from_iterable([it.origin.get("answered_by", "")] * len(it.values) for it in chunks)
    )
    yield list(chain.from_iterable(chunk.notes for chunk in chunks))


def _renumber(error: pb.Error, start: int) -> ZooserveError:
    """The server counts a chunk's rows from 0, and people count a file's from 1."""
    text = re.sub(
        r"\brow (\d+)", lambda it: f"row {start + int(it[1]) + 1}", error.message, count=1
    )
    return error_for_status(error.status, text)
