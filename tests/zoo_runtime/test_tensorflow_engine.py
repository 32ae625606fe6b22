import numpy as np
import pytest
import tensorflow as tf

from tests.support import saved_models
from zoo_runtime.engines.tensorflow import TensorFlowEngine
from zooserve.errors import FailedPrecondition, InvalidInput
from zooserve.tensors import numpy_dtype, strings


@pytest.fixture
def load(tmp_path):
    def build_and_load(build, **options):
        build(tmp_path / "model")
        return TensorFlowEngine(tmp_path / "model", **options)

    return build_and_load


def test_every_dtype_and_rank_passes_through(load):
    engine = load(saved_models.identities)
    for dtype in saved_models.DTYPES:
        values = strings([b"a\0", b""]) if dtype == "string" else np.ones(2, numpy_dtype(dtype))
        for x in (values, values[:1].reshape(()), values[:0], np.stack([values, values]).T):
            y = engine.run(dtype, {"x": x})["y"]
            assert (y.dtype, y.shape, y.tolist()) == (x.dtype, x.shape, x.tolist())


def test_a_tf1_graph_with_examples_defaults_and_unchecked_shapes(load):
    engine = load(saved_models.half_plus_two)
    example = tf.train.Example()
    example.features.feature["x"].float_list.value.append(4)
    examples = {"inputs": strings([example.SerializeToString()])}
    assert engine.run("regress_x_to_y", examples)["outputs"].tolist() == [[4]]
    assert list(engine.run("classify_with_labels", examples, ("scores",))) == ["scores"]
    assert engine.run("with_defaults", {"x": np.float32([[2]])})["y"].tolist() == [[11]]
    assert engine.run("serving_default", {"x": np.array(2, np.float32)})["y"].tolist() == 3


def test_a_table_is_filled_from_its_asset(load):
    words = {"word": strings(["cherry", "durian"])}
    assert load(saved_models.lookup_table).run("serving_default", words)["id"].tolist() == [2, -1]


def test_state_lasts_between_calls(load):
    engine = load(saved_models.counter)
    assert [engine.run("increment", {})["count"] for _ in range(3)] == [1, 2, 3]
    assert engine.run("read", {})["count"] == 3


def test_a_failed_assertion_is_the_callers_fault(load):
    with pytest.raises(InvalidInput, match="x must not be negative") as raised:
        load(saved_models.asserting).run("serving_default", {"x": np.float32([[1, -1]])})
    assert "function_node" not in str(raised.value)


def test_a_missing_custom_op_is_named(load):
    with pytest.raises(FailedPrecondition, match=saved_models.CUSTOM_OP):
        load(saved_models.missing_custom_op)


def test_wrong_tags_are_named(load):
    with pytest.raises(FailedPrecondition, match=r"gpu.*serve"):
        load(saved_models.random, tags=("gpu",))


@pytest.mark.parametrize("keep", [None, 0, 0.5])
@pytest.mark.parametrize(
    "file",
    ["saved_model.pb", "variables/variables.index", "variables/variables.data-00000-of-00001"],
)
def test_a_half_copied_model_is_refused(load, file, keep):
    def half_copied(folder):
        saved_models.half_plus_two(folder)
        content = (folder / file).read_bytes()
        (folder / file).unlink()
        if keep is not None:
            (folder / file).write_bytes(content[: int(len(content) * keep)])

    with pytest.raises(FailedPrecondition, match=r"cannot load it: \S"):
        load(half_copied)
