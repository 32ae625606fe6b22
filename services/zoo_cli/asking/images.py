"""Asking about image files and folders."""

import os
from collections.abc import Sequence
from pathlib import Path

from zoo_cli.asking.answers import Answer, Target, origin_of
from zoo_runtime.listing import visible_files
from zooserve import Image, ZooserveError
from zooserve.errors import InvalidInput, NotFound
from zooserve.limits import MAX_MESSAGE_BYTES


def ask_about_images(target: Target, words: Sequence[str]) -> list[Answer]:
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
            answers.append(Answer(fields | origin_of(reply), cells))
    return answers


def _files(path: Path) -> list[Path]:
    files = sorted(visible_files(path)) if path.is_dir() else [path] * path.exists()
    if not files:
        raise NotFound(f"there is no file {'in' if path.is_dir() else 'called'} {path}")
    return files
