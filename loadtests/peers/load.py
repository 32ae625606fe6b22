"""Measures calls per second with `h2load`, which costs far less than any server under test."""

import re
import subprocess
import tempfile
from collections.abc import Callable
from typing import NamedTuple

import grpc
import numpy as np

IN_FLIGHT = 64
_CONNECTIONS = 4
_FRAME_HEADER_BYTES = 5


class Call(NamedTuple):
    """A serialized gRPC request, and how to tell that its reply is right."""

    method: str
    model: str
    request: bytes
    is_right: Callable[[bytes], bool]


def calls_per_second(address: str, call: Call, seconds: int) -> float:
    return _succeeded(address, call, seconds) / seconds


def p99_milliseconds(address: str, call: Call, seconds: int, rate: float) -> float:
    """At a fixed rate of calls per second."""
    with tempfile.NamedTemporaryFile() as log:
        pace = ("--rps", str(rate / _CONNECTIONS))
        _succeeded(address, call, seconds, *pace, "--log-file", log.name)
        return float(np.percentile(np.loadtxt(log.name, usecols=2), 99)) / 1000


def _succeeded(address: str, call: Call, seconds: int, *options: str) -> int:
    """One reply is checked in full, and the rest by size, since a gRPC error has no body."""
    with grpc.insecure_channel(address) as channel:
        method: grpc.UnaryUnaryMultiCallable[bytes, bytes] = channel.unary_unary(call.method)
        reply = method(call.request, metadata=(("application", call.model),), timeout=60)
    if not call.is_right(reply):
        raise RuntimeError(f"{address} gave a wrong answer for {call.model}")
    with tempfile.NamedTemporaryFile() as body:
        body.write(len(call.request).to_bytes(_FRAME_HEADER_BYTES) + call.request)
        body.flush()
        report = subprocess.check_output(
            [
                *("h2load", f"http://{address}{call.method}", "--data", body.name, *options),
                *("--duration", str(seconds), "--warm-up-time", "1"),
                *("--clients", str(_CONNECTIONS)),
                *("--max-concurrent-streams", str(IN_FLIGHT // _CONNECTIONS)),
                *("--header", "content-type: application/grpc", "--header", "te: trailers"),
                *("--header", f"application: {call.model}"),  # how Ray Serve's proxy routes
            ],
            text=True,
        )
    [succeeded] = map(int, re.findall(r"(\d+) succeeded", report))
    [data_bytes] = map(int, re.findall(r"\((\d+)\) data", report))
    if data_bytes < (succeeded - IN_FLIGHT) * (len(reply) + _FRAME_HEADER_BYTES):
        raise RuntimeError(f"{address} failed some calls to {call.model}:\n{report}")
    return succeeded
