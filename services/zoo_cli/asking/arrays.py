"""Asking about tensors in NumPy's files, which any model takes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from zoo_cli.asking.answers import Answers, Record, origin_of
from zoo_cli.asking.target import Target
from zoo_runtime.array_files import read_arrays
from zooserve.errors import error_for_status
from zooserve.tensors import DEFAULT_SIGNATURE
from zooserve.v1 import inference_pb2 as pb
from zooserve.v1.tensors import decode_tensors, encode_tensors


def ask_about_tensors(target: Target, words: Sequence[str]) -> Answers:
    names = list(target.info.signatures[DEFAULT_SIGNATURE].inputs)
    paths = [Path(word) for word in words]

    def write(path: Path, request: pb.PredictRequest) -> None:
        request.tensors.SetInParent()
        encode_tensors(read_arrays(path, names), request.tensors.inputs)

    responses = target.ask(paths, write)
    records = list(map(_record, paths, responses))
    keys = ("input", "outputs", "answered_by")
    return Answers(records, ([str(it.get(key, "")) for it in records] for key in keys))


def _record(path: Path, response: pb.PredictResponse) -> Record:
    if response.HasField("error"):
        raise error_for_status(response.error.status, response.error.message)
    outputs = {
        name: (
            np.char.decode(it.astype(bytes), errors="replace") if it.dtype.hasobject else it
        ).tolist()
        for name, it in sorted(decode_tensors(response.tensors.outputs).items())
    }
    return {"input": str(path), "outputs": outputs} | origin_of(response)
