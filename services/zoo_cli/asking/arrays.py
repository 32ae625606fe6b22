"""Asking about tensors in NumPy's files, which any model takes."""

import zipfile
from pathlib import Path

import numpy as np

from zoo_cli.asking.answers import Answer, Target, origin_of
from zooserve import Batch
from zooserve.errors import InvalidInput
from zooserve.tensors import (
    DEFAULT_SIGNATURE,
)

ARRAY_FILES = (".npy", ".npz")


def ask_about_tensors(target: Target, path: Path) -> Answer:
    client, info, version = target
    if path.suffix not in ARRAY_FILES:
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
        {"input": str(path), "outputs": outputs} | origin_of(reply), (str(path), str(outputs))
    )
