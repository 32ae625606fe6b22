import asyncio
import tempfile
from pathlib import Path

import numpy as np
import pytest
import uvloop

from zoo_workers.backend import Call, NotRun, Results
from zoo_workers.cluster.direct import DirectLines, answer_directly
from zooserve.tensors import strings

LARGE = np.arange(1 << 20, dtype=np.float32).reshape(1024, -1)


def echo(calls):
    return Results([call.inputs for call in calls], 0.0)


def test_tensors_of_any_size_and_layout_arrive_unless_nobody_listens_or_wants_them():
    inputs = {
        "large": LARGE,
        "transposed": LARGE.T,
        "strided": LARGE[::2, ::3],
        "read-only": np.frombuffer(LARGE.tobytes(), np.uint8),
        "empty": LARGE[:0],
        "text": strings([b"\0" * (1 << 20), b""]),
    }

    async def scenario(path):
        lines, calls = DirectLines(path, 2, 300), [Call("s", inputs)] * 2
        with pytest.raises(NotRun):
            await lines.run(calls, lambda: True)
        answer_directly(path, echo)
        for results in await asyncio.gather(*(lines.run(calls, lambda: True) for _ in range(5))):
            np.testing.assert_equal(results.outcomes, [inputs] * 2)
        with pytest.raises(NotRun):
            await lines.run(calls, lambda: False)
        lines.close()

    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # short enough for a socket
        uvloop.run(scenario(Path(folder, "replica")))
