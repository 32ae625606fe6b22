"""Asking about rows: values on the command line, a pair of texts, or a CSV file."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from zoo_cli.asking.answers import Answer, Target, origin_of
from zoo_runtime.tables import name_key, read_inputs
from zooserve import Batch, ZooserveError
from zooserve.errors import InvalidInput, NotFound
from zooserve.tensors import (
    NOTES,
    RAW_SIGNATURE,
    Signature,
    Tensors,
    row_count,
    strings,
    take_rows,
)
from zooserve.v1 import inference_pb2 as pb
from zooserve.v1.tensors import decode_signature

_CHUNK_CELLS = {"table": 20_000, "text": 128}


def read_rows(info: pb.ModelInfo, words: Sequence[str]) -> Iterator[Tensors]:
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


def ask_about_rows(target: Target, rows: Tensors) -> Iterator[Answer]:
    client, info, version = target
    [output] = info.signatures[RAW_SIGNATURE].outputs
    step = max(1, _CHUNK_CELLS[info.preprocessing] // len(rows))
    starts = range(0, row_count(rows), step)
    chunks = (Batch(take_rows(rows, start, start + step), RAW_SIGNATURE) for start in starts)
    for start, reply in zip(starts, client.stream(info.name, chunks, version=version), strict=True):
        if isinstance(reply, ZooserveError):
            raise _renumber(reply, start)
        values, origin = reply.result[output].tolist(), origin_of(reply)
        notes = reply.result[NOTES].tolist() if NOTES in reply.result else [b""] * len(values)
        for value, note in zip(values, map(bytes.decode, notes), strict=True):
            fields = {output: value, "note": note, **origin} if note else {output: value, **origin}
            yield Answer(fields, (f"{value:.7g}" if abs(value) < 1e7 else f"{value:.0f}", note))


def _renumber(error: ZooserveError, start: int) -> ZooserveError:
    """The server counts a chunk's rows from 0, and people count a file's from 1."""
    text = re.sub(r"\brow (\d+)", lambda it: f"row {start + int(it[1]) + 1}", str(error), count=1)
    return type(error)(text)
