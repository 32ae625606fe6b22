import numpy as np
import pytest
import tensorflow as tf

from tests.support.graphs import traits_of
from tests.support.saved_models import rows, save, signature
from zoo_runtime.analysis.inspector import Inspector
from zoo_runtime.checks import TOLERANCE, largest_error
from zoo_runtime.engines.litert import LiteRtEngine
from zoo_runtime.engines.tensorflow import TensorFlowEngine

KERNEL = np.ones((4, 2), np.float32)


def layer_norm(x):
    mean, variance = tf.nn.moments(x, [1], keepdims=True)
    return (x - mean) * tf.math.rsqrt(variance + 1e-6)


def checked_in_a_call(x):
    return tf.function(lambda y: tf.debugging.check_numerics(y, "bad"), autograph=False)(x)


def asserted_on_the_side(x):
    tf.debugging.Assert(tf.reduce_all(x > 0), ["positive"])
    return x


@pytest.mark.parametrize(
    "function",
    [
        layer_norm,
        lambda x: tf.nn.softmax(x @ KERNEL),
        lambda x: tf.math.l2_normalize(x, 1),
        lambda x: x / 255 - tf.reduce_mean(x, 0),
        lambda x: tf.gather(KERNEL, tf.cast(x, tf.int32)),
        lambda x: tf.where(x > 0, x, 0.1 * x),
    ],
)
def test_ordinary_arithmetic_is_compiled(function):
    assert traits_of(function, rows(4)).not_compiled is None


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (checked_in_a_call, "assertions"),
        (tf.function(asserted_on_the_side, autograph=False), "assertions"),
        (lambda x: tf.ensure_shape(x, [2, 4]), "assertions"),
        (lambda x: tf.cast(tf.cast(x, tf.float64) * 2, tf.float32), "float64"),
        (lambda x: tf.cast(x, tf.float16), "float16"),
        (tf.strings.as_string, "string"),
        (tf.nn.softplus, "Softplus"),  # LiteRT overflows from 89 up
        (lambda x: tf.cast(x, tf.uint8), "overflow"),  # LiteRT saturates, TensorFlow wraps
        (lambda x: tf.one_hot(tf.cast(x, tf.int64), 2), "OneHot"),  # LiteRT narrows the index
        (tf.math.log, "undefined"),
        (tf.sqrt, "undefined"),
        (lambda x: 1 / x, "undefined"),
        (lambda x: 6 // tf.cast(x, tf.int32), "undefined"),
        (lambda x: x @ KERNEL > 0.5, "rounding"),
        (lambda x: tf.argmax(x @ KERNEL, 1), "rounding"),
        (lambda x: tf.cast(x * 0.1, tf.int32), "rounding"),
    ],
)
def test_what_litert_could_answer_differently_is_not_compiled(function, reason):
    assert reason in traits_of(function, rows(4)).not_compiled


def assorted(x):
    whole, image = tf.cast(x, tf.int32), tf.reshape(x, [-1, 2, 2, 1])
    unary = [tf.nn.elu, tf.nn.gelu, tf.nn.leaky_relu, tf.nn.log_softmax, tf.nn.relu6, tf.nn.silu]
    unary += [tf.nn.softmax, tf.tanh, tf.round, tf.floor, tf.math.ceil, tf.sign, layer_norm]
    return {it.__name__: it(x) for it in unary} | {
        "argmax": tf.argmax(x, 1),
        "cube": x**3,
        "cumsum": tf.cumsum(x, 1),
        "log": tf.math.log(tf.abs(x) + 1),
        "modulo": whole % 7,
        "quotient": whole // -7,
        "overflow": whole * whole,
        "pooled": tf.nn.max_pool2d(image, 2, 1, "SAME") + tf.nn.avg_pool2d(image, 2, 1, "SAME"),
        "resized": tf.image.resize(image, (3, 5)),
    }


def test_what_is_compiled_agrees_far_from_the_samples(tmp_path):
    save(tmp_path, f=signature(assorted, x=rows(4)))
    inspector = Inspector(tmp_path, ("serve",), tmp_path, step_seconds=0)
    served = inspector.describe()["f"]
    assert served.traits.not_compiled is None
    served = inspector.compile("f", served)
    assert served.traits.not_compiled is None

    copy, reference = LiteRtEngine(tmp_path / served.compiled.file, 1), TensorFlowEngine(tmp_path)
    noise = np.random.default_rng(0).uniform(-1, 1, (20, 4))
    ties = [[0.5, 1.5, -2.5, 1.5], [0, 0, 0, 0]]
    for x in (ties, noise / 100, noise * 100, noise * 1e4, noise * 1e9):
        inputs = {"x": np.float32(x)}
        actual = copy.run(inputs)
        errors = {
            name: largest_error({name: expected}, {name: actual[name]})
            for name, expected in reference.run("f", inputs).items()
        }
        assert {name: it for name, it in errors.items() if it > TOLERANCE["float32"]} == {}


def test_a_free_width_is_not_compiled():
    # LiteRT would read one row of 8 as two rows of 4, where TensorFlow refuses it.
    assert "width" in traits_of(lambda x: x @ KERNEL, rows(None)).not_compiled
    assert "width" in traits_of(lambda x: tf.tensordot(x, KERNEL, 1), rows(3, None)).not_compiled
    assert traits_of(lambda x: tf.tensordot(x, KERNEL, 1), rows(None, 4)).not_compiled is None
