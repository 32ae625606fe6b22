"""Reads the inputs of `zooserve predict` in the way that suits the model, and gets the answers."""

import os
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from zoo_runtime.listing import visible_files
from zoo_runtime.tables import name_key, read_inputs
from zooserve import Batch, Client, Image, Reply, ZooserveError
from zooserve.errors import InvalidInput, NotFound
from zooserve.limits import MAX_MESSAGE_BYTES
from zooserve.tensors import (
    DEFAULT_SIGNATURE,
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

_ARRAY_FILES = (".npy", ".npz")
_CHUNK_CELLS = {"table": 20_000, "text": 128}


class Answer(NamedTuple):
    """One line of output: as a JSON object, and as the cells of a table."""

    fields: dict[str, Any]
    cells: tuple[str, ...]


class _Target(NamedTuple):
    """`info` describes the live version if none was asked for, but a canary may answer too."""

    client: Client
    info: pb.ModelInfo
    version: int | None


def ask(client: Client, model: str, version: int | None, words: Sequence[str]) -> list[Answer]:
    info = _serving(client, model, version)
    target = _Target(client, info, version)
    are_arrays = all(word.endswith(_ARRAY_FILES) for word in words)
    match "" if are_arrays else info.preprocessing:
        case "digit" | "photo":
            return _ask_about_images(target, words)
        case "table" | "text":
            return [it for rows in _read_rows(info, words) for it in _ask_about_rows(target, rows)]
        case _:
            return [_ask_about_tensors(target, Path(word)) for word in words]


def _serving(client: Client, model: str, version: int | None) -> pb.ModelInfo:
    versions = [info for info in client.models(model) if version in (None, info.version)]
    for info in versions:
        if info.state == "available" and (version is not None or "live" in info.roles):
            return info
    states = "; ".join(f"version {it.version} is {it.state} {it.reason}".strip() for it in versions)
    raise NotFound(f"{model} cannot answer: {states or f'it has no version {version}'}")


def _origin(reply: Reply[Any]) -> dict[str, Any]:
    return {"model": reply.model, "version": reply.version, "cache": reply.cache}


def _ask_about_images(target: _Target, words: Sequence[str]) -> list[Answer]:
    """A file that fails gets a line of its own, and the others their answers."""
    client, info, version = target
    paths = [path for word in words for path in _files(Path(word))]
    sent = [
        path
        for path in paths
        if os.access(path, os.R_OK) and path.stat().st_size < MAX_MESSAGE_BYTES - 1024
    ]
    replies = dict(
        zip(sent, client.stream(info.name, map(Image, sent), version=version), strict=True)
    )
    answers = []
    for path in paths:
        reply = replies.get(path, InvalidInput("the file is unreadable, or too large to send"))
        if isinstance(reply, ZooserveError):
            cause = str(reply).removeprefix("input 'image', row 0: ")
            answers.append(
                Answer({"input": str(path), "error": cause}, (str(path), "error", cause))
            )
        else:
            found = reply.result
            fields = {
                "input": str(path),
                "label": found.label,
                "probabilities": found.probabilities,
            }
            cells = (str(path), found.label, f"{found.confidence:.1%}")
            answers.append(Answer(fields | _origin(reply), cells))
    return answers


def _files(path: Path) -> list[Path]:
    files = sorted(visible_files(path)) if path.is_dir() else [path] * path.exists()
    if not files:
        raise NotFound(f"there is no file {'in' if path.is_dir() else 'called'} {path}")
    return files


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


def _ask_about_rows(target: _Target, rows: Tensors) -> Iterator[Answer]:
    client, info, version = target
    [output] = info.signatures[RAW_SIGNATURE].outputs
    step = max(1, _CHUNK_CELLS[info.preprocessing] // len(rows))
    starts = range(0, row_count(rows), step)
    chunks = (Batch(take_rows(rows, start, start + step), RAW_SIGNATURE) for start in starts)
    for start, reply in zip(starts, client.stream(info.name, chunks, version=version), strict=True):
        if isinstance(reply, ZooserveError):
            raise _renumber(reply, start)
        values, origin = reply.result[output].tolist(), _origin(reply)
        notes = reply.result[NOTES].tolist() if NOTES in reply.result else [b""] * len(values)
        for value, note in zip(values, map(bytes.decode, notes), strict=True):
            fields = {output: value, "note": note, **origin} if note else {output: value, **origin}
            yield Answer(fields, (f"{value:.7g}" if abs(value) < 1e7 else f"{value:.0f}", note))


def _renumber(error: ZooserveError, start: int) -> ZooserveError:
    """The server counts a chunk's rows from 0, and people count a file's from 1."""
    text = re.sub(r"\brow (\d+)", lambda it: f"row {start + int(it[1]) + 1}", str(error), count=1)
    return type(error)(text)


def _ask_about_tensors(target: _Target, path: Path) -> Answer:
    """Any model takes NumPy's files."""
    client, info, version = target
    if path.suffix not in _ARRAY_FILES:
        raise InvalidInput(f"{info.name} takes tensors: a .npy file, or a .npz with one per input")
    try:
        content = np.load(path)
        tensors = dict(content) if path.suffix == ".npz" else None
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        raise InvalidInput(f"{path} is not a NumPy file of plain arrays") from error
    if tensors is None:
        tensors = dict.fromkeys(sorted(info.signatures[DEFAULT_SIGNATURE].inputs)[:1], content)
    reply = client.predict(info.name, Batch(tensors), version=version)
    outputs = {
        name: (
            np.char.decode(it.astype(bytes), errors="replace") if it.dtype.hasobject else it
        ).tolist()
        for name, it in sorted(reply.result.items())
    }
    return Answer(
        {"input": str(path), "outputs": outputs} | _origin(reply), (str(path), str(outputs))
    )
