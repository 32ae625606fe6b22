"""`zooserve predict`, start-up included, beside the server's own rate on the same input."""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import grpc
import numpy as np

from peers import contenders
from peers.dialects import native_request
from peers.results import Key
from peers.session import Session
from peers.workloads import ZOOSERVE, photo_files
from zooserve.inputs import Batch, Image
from zooserve.v1 import inference_pb2 as pb
from zooserve.wire import PREDICT_STREAM

PART = "predicting"
PHOTOS, ROWS = "a folder of photos", "a CSV of 100,000 rows"
_ROWS, _ROWS_IN_A_REQUEST = 100_000, 20_000
_COLUMN = "YearsExperience"


class _Job(NamedTuple):
    case: str
    model: str
    path: Path
    items: int
    requests: list[bytes]


def key(case: str) -> Key:
    return Key(PART, "zooserve", case)


def run(session: Session) -> None:
    for name in session.chosen(["zooserve"]):
        with (
            session.attempt(PART, name),
            tempfile.TemporaryDirectory() as scratch,
            contenders.zooserve(*contenders.OURS[name]) as server,
            grpc.insecure_channel(server.running.grpc) as channel,
        ):
            for job in _jobs(session.data, Path(scratch)):
                _command_rate(server.running.grpc, job)  # to warm up
                for _ in range(session.repeats):
                    rates = {
                        "rate": _command_rate(server.running.grpc, job),
                        "server_rate": _streamed_rate(channel, job),
                    }
                    session.record(key(job.case), rates)


def estimate(session: Session) -> float:
    return len(session.turns(["zooserve"])) * 7


def _jobs(data: Path, scratch: Path) -> Iterator[_Job]:
    photos = [native_request("cat-dog", Image(path)) for path in photo_files(data)]
    yield _Job(PHOTOS, "cat-dog", data / "cats_dogs/test", len(photos), photos)
    years = np.random.default_rng(0).uniform(1.5, 13, _ROWS).round(4)
    np.savetxt(table := scratch / "years.csv", years, "%.4f", header=_COLUMN, comments="")
    parts = years.reshape(-1, _ROWS_IN_A_REQUEST)
    requests = [native_request("salary", Batch({_COLUMN: part})) for part in parts]
    yield _Job(ROWS, "salary", table, _ROWS, requests)


def _command_rate(address: str, job: _Job) -> float:
    with tempfile.TemporaryFile() as output:
        command = [ZOOSERVE, "predict", job.model, str(job.path), "--address", address]
        start = time.perf_counter()
        subprocess.run(command, stdout=output, check=True)
        seconds = time.perf_counter() - start
        output.seek(0)
        if (lines := len(output.readlines())) < job.items:
            raise RuntimeError(f"predict gave {lines} lines for {job.items} inputs")
    return job.items / seconds


def _streamed_rate(channel: grpc.Channel, job: _Job) -> float:
    """Of a client that is already connected, and has its requests ready."""
    stream: grpc.StreamStreamMultiCallable[bytes, bytes]
    stream = channel.stream_stream(PREDICT_STREAM)
    start = time.perf_counter()
    replies = list(stream(iter(job.requests)))
    seconds = time.perf_counter() - start
    if any(pb.PredictResponse.FromString(reply).HasField("error") for reply in replies):
        raise RuntimeError(f"the server refused some of {job.case}")
    return job.items / seconds
