"""Reads the inputs of `zooserve predict` in the way that suits the model, and gets the answers."""

from collections.abc import Sequence
from pathlib import Path

from zoo_cli.asking.answers import Answer, Target
from zoo_cli.asking.arrays import ARRAY_FILES, ask_about_tensors
from zoo_cli.asking.images import ask_about_images
from zoo_cli.asking.rows import ask_about_rows, read_rows
from zooserve import Client
from zooserve.errors import NotFound
from zooserve.v1 import inference_pb2 as pb


def ask(client: Client, model: str, version: int | None, words: Sequence[str]) -> list[Answer]:
    info = _serving(client, model, version)
    target = Target(client, info, version)
    are_arrays = all(word.endswith(ARRAY_FILES) for word in words)
    match "" if are_arrays else info.preprocessing:
        case "digit" | "photo":
            return ask_about_images(target, words)
        case "table" | "text":
            return [it for rows in read_rows(info, words) for it in ask_about_rows(target, rows)]
        case _:
            return [ask_about_tensors(target, Path(word)) for word in words]


def _serving(client: Client, model: str, version: int | None) -> pb.ModelInfo:
    versions = [info for info in client.models(model) if version in (None, info.version)]
    for info in versions:
        if info.state == "available" and (version is not None or "live" in info.roles):
            return info
    states = "; ".join(f"version {it.version} is {it.state} {it.reason}".strip() for it in versions)
    raise NotFound(f"{model} cannot answer: {states or f'it has no version {version}'}")
