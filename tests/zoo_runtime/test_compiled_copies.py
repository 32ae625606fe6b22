"""The inspector, the compiler, the LiteRT engine and the runner, over one model."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf
from msgspec.structs import replace

from tests.support.saved_models import rows, save, signature
from zoo_runtime.analysis.inspector import Inspector
from zoo_runtime.checks import Check, read_checks
from zoo_runtime.compiler import Compiler, NotCompiled
from zoo_runtime.engines.litert import LiteRtEngine
from zoo_runtime.engines.tensorflow import TensorFlowEngine
from zoo_runtime.runner import Runner
from zoo_runtime.servable import Servable
from zoo_store.manifest import Manifest
from zoo_store.version import Version
from zooserve.errors import InvalidInput
from zooserve.tensors import DEFAULT_SIGNATURE
from zooserve.tfserving.messages import PredictionLog
from zooserve.tfserving.tensors import encode_tensor
from zooserve.tfserving.warmup import WARMUP_FILE

PAIR = np.float32([[1, 2]])
WARM_IDS = np.int32([101, 100])


def pair(b, a):
    return {"z": a - b, "a": a * b + 1}


def write_warmup(folder, name, inputs):
    log = PredictionLog()
    log.predict_log.request.model_spec.signature_name = name
    for key, tensor in inputs.items():
        encode_tensor(tensor, log.predict_log.request.inputs[key])
    (folder / WARMUP_FILE).parent.mkdir()
    with tf.io.TFRecordWriter(str(folder / WARMUP_FILE)) as file:
        file.write(log.SerializeToString())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copies") / "1"
    table = tf.Variable([10.0, 20.0])

    def look_up(ids):
        return {"y": tf.gather(table, ids - 100)}

    save(
        folder,
        table,
        serving_default=signature(pair, b=rows(2), a=rows(2)),
        twin=signature(pair, b=rows(2), a=rows(2)),
        swapped=signature(lambda b, a: pair(a, b), b=rows(2), a=rows(2)),
        centred=signature(lambda x: {"y": x - tf.reduce_mean(x, 0)}, x=rows(2)),
        warmed=signature(look_up, ids=rows(dtype="int32")),
        cold=signature(look_up, ids=rows(dtype="int32")),
        inverse=signature(lambda x: {"y": tf.linalg.inv(x)}, x=rows(2, 2)),
    )
    write_warmup(folder, "warmed", {"ids": WARM_IDS})
    return folder


@pytest.fixture(scope="module")
def inspector(folder):
    return Inspector(folder, ("serve",), folder.parent, step_seconds=0)


@pytest.fixture(scope="module")
def signatures(inspector):
    return {
        name: served if served.traits.not_compiled else inspector.compile(name, served)
        for name, served in inspector.describe().items()
    }


@pytest.fixture(scope="module")
def reference(folder):
    return TensorFlowEngine(folder)


@pytest.fixture(scope="module")
def runner(folder, signatures, reference):
    winning = {
        name: replace(it, compiled=replace(it.compiled, litert_us=0))
        for name, it in signatures.items()
        if it.compiled
    }
    servable = Servable(Version("m", 1, folder), Manifest(signatures=winning), folder.parent)
    return Runner(servable, lambda _: reference)


def test_only_signatures_that_compute_the_same_share_a_copy(signatures):
    default, twin, swapped = (
        signatures[name].compiled.file for name in (DEFAULT_SIGNATURE, "twin", "swapped")
    )
    assert default == twin != swapped


def test_the_warm_up_file_gives_samples_where_generated_ones_are_refused(folder, signatures):
    assert signatures["warmed"].compiled
    [check] = read_checks(folder.parent / "warmed.checks.msgpack")
    assert check.inputs["ids"].tolist() == WARM_IDS.tolist()
    assert "warm-up" in signatures["cold"].traits.not_compiled


def test_samples_overrule_a_wrong_proof(inspector, signatures):
    assert inspector.confirm_rows("twin", signatures["twin"]).traits.not_batched is None
    assert "together" in inspector.confirm_rows("centred", signatures["centred"]).traits.not_batched


def test_a_copy_that_disagrees_is_deleted(folder, reference, tmp_path):
    wrong = Check({"x": PAIR}, {"y": PAIR})
    with pytest.raises(NotCompiled, match="off TensorFlow"):
        Compiler(folder, reference).compile("centred", [wrong], tmp_path / "c", "float32", False)
    assert not (tmp_path / "c").exists()


def test_an_op_that_the_converter_refuses_is_a_reason(folder, reference, tmp_path):
    with pytest.raises(NotCompiled, match="cannot express MatrixInverse"):
        Compiler(folder, reference).compile("inverse", [], tmp_path / "c", "float32", False)


@pytest.mark.parametrize("block_rows", [None, 1, 4])
def test_any_number_of_rows_from_any_thread(folder, signatures, block_rows):
    engine = LiteRtEngine(folder.parent / signatures["twin"].compiled.file, block_rows)

    def check(count):
        a, b = np.random.default_rng(count).random((2, count, 2), np.float32)
        outputs = engine.run({"a": a, "b": b})
        for name, expected in pair(b, a).items():
            np.testing.assert_allclose(outputs[name], expected, rtol=1e-6)

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(check, [*range(1, 10)] * 3))


def test_a_copy_whose_rows_mix_runs_whole(runner):
    outputs = runner.run_compiled("centred", {"x": np.float32([[0, 0], [2, 4]])})
    assert outputs["y"].tolist() == [[-1, -2], [1, 2]]


@pytest.mark.parametrize(
    "a", [[1, 2], [[1]], [[1, 2], [3, 4]], np.zeros((0, 2)), [[np.nan, np.inf]], [[3e38, 0]]]
)
def test_what_the_copy_cannot_take_runs_on_tensorflow(runner, reference, a):
    inputs = {"a": np.float32(a), "b": PAIR}
    assert runner.run_compiled(DEFAULT_SIGNATURE, inputs) is None
    np.testing.assert_equal(
        runner.run(DEFAULT_SIGNATURE, inputs), reference.run(DEFAULT_SIGNATURE, inputs)
    )


def test_unequal_row_counts_are_refused_as_tensorflow_refuses_them(runner):
    with pytest.raises(InvalidInput):
        runner.run(DEFAULT_SIGNATURE, {"a": PAIR.repeat(2, 0), "b": PAIR.repeat(3, 0)})


@pytest.mark.parametrize("index", [99, 102])
def test_an_index_out_of_range_gets_tensorflows_error_and_does_no_harm(runner, index):
    with pytest.raises(InvalidInput, match=r"is not in \[0, 2\)"):
        runner.run("warmed", {"ids": np.int32([index])})
    assert runner.run_compiled("warmed", {"ids": WARM_IDS})["y"].tolist() == [20, 10]
