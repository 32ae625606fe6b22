import shutil

import numpy as np
import pytest

from tests.support import saved_models
from tests.support.servables import described
from zoo_runtime.discovery import open_servable
from zoo_runtime.runner import Runner
from zoo_store.version import Version
from zoo_workers.cluster.preparation import find_here, warm_up
from zoo_workers.executor import Executor
from zooserve.errors import FailedPrecondition
from zooserve.tensors import DEFAULT_SIGNATURE


class RecordingRunner:
    compiled_bytes = 0

    def __init__(self):
        self.signatures = []

    def run(self, signature, *_):
        self.signatures.append(signature)
        return {}

    run_compiled = run


def opened(make, folder):
    make(folder / "1")
    return open_servable(Version("own", 1, folder / "1"))


@pytest.mark.slow
async def test_a_replica_does_without_the_gateways_cache_but_not_with_other_files(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("ZOOSERVE_HOME", str(tmp_path / "gateway"))
    servable = opened(saved_models.keras3, tmp_path)
    [(name, spec)] = servable.manifest.signatures[DEFAULT_SIGNATURE].signature.inputs.items()
    inputs = {name: np.ones((1, *spec.shape[1:]), spec.dtype)}
    expected = Runner(servable).run_compiled(DEFAULT_SIGNATURE, inputs)
    assert expected
    assert find_here(servable) is servable

    shutil.rmtree(tmp_path / "gateway")
    monkeypatch.setenv("ZOOSERVE_HOME", str(tmp_path / "node"))
    actual = Runner(find_here(servable)).run_compiled(DEFAULT_SIGNATURE, inputs)
    np.testing.assert_equal(actual, expected)

    executor = Executor(runner := RecordingRunner())
    await warm_up(executor, servable)
    assert runner.signatures.count(DEFAULT_SIGNATURE) == executor.lanes + 1

    (tmp_path / "1/saved_model.pb").write_bytes(b"written again")
    with pytest.raises(FailedPrecondition, match="other files than the gateway found"):
        find_here(servable)


async def test_warming_up_changes_no_state():
    runner = RecordingRunner()
    await warm_up(Executor(runner), described(not_cached="it counts"))
    assert runner.signatures == []
