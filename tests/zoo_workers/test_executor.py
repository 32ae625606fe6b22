import gc

import numpy as np
import pytest

from tests.support.bundles import STORED
from zoo_runtime.discovery import open_servable
from zoo_runtime.engines.litert import LiteRtEngine
from zoo_runtime.runner import Runner
from zoo_workers.backend import Call
from zoo_workers.executor import Executor
from zooserve.errors import Unavailable

FEATURES = {"features": np.zeros((1, 1), np.float32)}


def engines():
    return sum(type(it) is LiteRtEngine for it in gc.get_objects())


async def test_closing_frees_the_copies_and_starts_no_tensorflow_in_their_place():
    runner = Runner(open_servable(STORED), start_tensorflow=pytest.fail)
    executor = Executor(runner)
    [outputs], _ = await executor.run([Call("serving_default", FEATURES)], 0)
    assert outputs["prediction"].shape == (1,)
    gc.collect()
    before = engines()
    await executor.close()
    assert engines() == before - 1
    with pytest.raises(Unavailable, match="unloaded"):
        runner.run("serving_default", FEATURES)
