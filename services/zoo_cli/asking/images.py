"""Asking about image files and folders."""

import os
from collections.abc import Sequence
from pathlib import Path

from zoo_cli.asking.answers import Answers, Record, origin_of
from zoo_cli.asking.target import Target
from zoo_runtime.listing import visible_files
from zooserve.errors import NotFound
from zooserve.limits import MAX_MESSAGE_BYTES
from zooserve.v1 import inference_pb2 as pb

_UNSENT = pb.PredictResponse(error=pb.Error(message="the file is unreadable, or too large to send"))


def ask_about_images(target: Target, words: Sequence[str]) -> Answers:
    """A file that fails gets a line of its own, and the others their answers."""
    paths = [path for word in words for path in _files(word)]
    sent = [path for path in paths if _can_send(path)]
    responses = dict(zip(sent, target.ask(sent, _write), strict=True))
    records = [_record(path, responses.get(path, _UNSENT)) for path in paths]
    columns = map(list, zip(*map(_cells, records), strict=True))
    return Answers(records, columns, any("error" in record for record in records))


def _files(word: str) -> list[Path]:
    path = Path(word)
    files = sorted(visible_files(path)) if path.is_dir() else [path] * path.exists()
    if not files:
        raise NotFound(f"there is no file {'in' if path.is_dir() else 'called'} {path}")
    return files


def _can_send(path: Path) -> bool:
    return os.access(path, os.R_OK) and path.stat().st_size < MAX_MESSAGE_BYTES - 1024


def _write(path: Path, request: pb.PredictRequest) -> None:
    request.image = path.read_bytes()


def _record(path: Path, response: pb.PredictResponse) -> Record:
    if response.HasField("error"):
        cause = response.error.message.removeprefix("input 'image', row 0: ")
        return {"input": str(path), "error": cause}
    found = response.classification
    answer = {"label": found.label, "probabilities": dict(sorted(found.probabilities.items()))}
    return {"input": str(path)} | answer | origin_of(response)


def _cells(record: Record) -> tuple[str, ...]:
    if "error" in record:
        return record["input"], "error", record["error"], ""
    confidence = record["probabilities"][record["label"]]
    return record["input"], record["label"], f"{confidence:.1%}", record.get("answered_by", "")
