"""The conformance suite's models. Loading one takes seconds, so there are few, with many parts."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

import tensorflow as tf
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from tests.support.saved_models import DTYPES, VOCABULARY, rows, save, save_v1, signature
from tests.support.saved_models import signature_v1 as define
from tests.support.tf_client import examples_request, multi_request, predict_request

v1 = tf.compat.v1

OIP_DTYPES = tuple(dtype for dtype in DTYPES if not dtype.startswith("complex"))
# What one pass over the warm-up file of `assorted` adds to its count.
WARMUP_COUNT = 4
MISFITS = {
    "classify": ("flat_scores", "double_scores", "one_row", "uneven", "binary_labels", "wide"),
    "regress": ("wide", "whole", "one_value", "flat_scores"),
}


def linear(folder: Path, factor: float) -> None:
    """TF2, and compiled, so that serving it starts no TensorFlow: x [n,2] -> y = factor * x."""
    weight = tf.Variable(factor)
    save(folder, weight, serving_default=signature(lambda x: {"y": x * weight}, x=rows(2)))


def tagged(folder: Path, tags) -> None:
    """TF1, with the sole signature `only`: x -> y = 2x."""
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder("float32")
        save_v1(folder, session, {"only": define({"x": x}, {"y": x * 2})}, tags)


def assorted(folder: Path) -> None:
    """TF1, so that signatures can share an op."""
    with tf.Graph().as_default(), v1.Session() as session, tempfile.TemporaryDirectory() as scratch:
        signatures = _echoes() | _shapes() | _hazards() | _counters() | _misfits()
        signatures["lookup"] = _lookup(Path(scratch, "vocabulary.txt"))
        session.run(v1.global_variables_initializer())
        assets = v1.get_collection(v1.GraphKeys.ASSET_FILEPATHS)
        save_v1(
            folder, session, signatures, main_op=v1.tables_initializer(), assets_collection=assets
        )
    tasks = {"count_classes": "classify", "count_value": "regress"}
    write_warmup(
        folder,
        PredictionLog(
            predict_log={"request": predict_request("other", {}, "increment", version=9)}
        ),
        PredictionLog(classify_log={"request": examples_request("classify", "", "count_classes")}),
        PredictionLog(regress_log={"request": examples_request("regress", "", "count_value")}),
        PredictionLog(multi_inference_log={"request": multi_request("", tasks)}),
    )


def write_warmup(folder: Path, *logs) -> Path:
    path = folder / "assets.extra/tf_serving_warmup_requests"
    path.parent.mkdir(exist_ok=True)
    with tf.io.TFRecordWriter(str(path)) as writer:
        for log in logs:
            writer.write(log.SerializeToString())
    return path


@contextmanager
def stalling_path(folder: Path):
    """A pipe, which holds up the `write_file` signature until it is read, or until exit."""
    os.mkfifo(pipe := folder / "pipe")
    yield str(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    pipe.unlink()
    os.close(reader)


def _echoes():
    """A signature x -> y named for each dtype; serving_default echoes one input of each."""
    given = {dtype: v1.placeholder(dtype) for dtype in DTYPES}
    echoed = {dtype: tf.identity(tensor) for dtype, tensor in given.items()}
    signatures = {dtype: define({"x": given[dtype]}, {"y": echoed[dtype]}) for dtype in DTYPES}
    signatures["serving_default"] = define(
        {dtype: given[dtype] for dtype in OIP_DTYPES},
        {f"{dtype}_echo": echoed[dtype] for dtype in OIP_DTYPES},
    )
    text = {"text": echoed["string"], "text_bytes": echoed["string"]}
    return signatures | {"text": define({"x": given["string"]}, text)}


def _shapes():
    a, b = v1.placeholder("float32"), v1.placeholder("float32")
    return {
        "pair": define({"a": a, "b": b}, {"sum": a + b, "product": a * b}),
        "total": define({"x": a}, {"y": tf.reduce_sum(a)}),
        "row_sums": define({"x": a}, {"y": tf.reduce_sum(a, 1)}),
        "uneven_outputs": define({"x": a}, {"once": a * 1, "twice": tf.concat([a, a], 0)}),
        "constant": define({}, {"y": tf.constant([42.0])}),
        "to_half": define({"x": a}, {"y": tf.cast(a, "float16")}),
        "odd_method": define({"x": a}, {"y": a + 1}, "odd"),
    }


def _hazards():
    """What a cache, a batcher or a compiler could get wrong, and graphs that fail or wait."""
    x, path = v1.placeholder("float64", [None, 2]), v1.placeholder("string", [])
    centred = x - tf.reduce_mean(x, axis=0)
    with tf.control_dependencies([v1.assert_non_negative(x, message="x must not be negative")]):
        checked = x * 2
    queue = tf.queue.FIFOQueue(1, "float64")
    v1.add_to_collection(v1.GraphKeys.TABLE_INITIALIZERS, queue.close())
    with tf.control_dependencies([queue.enqueue(x)]):
        cancelled = tf.identity(x)
    outputs = {
        "double": x * 2,
        "random": x + tf.random.uniform(tf.shape(x), dtype="float64"),
        "mixing": centred,
        "rarely_mixing": tf.where(x > 1000, centred, x),
        "asserting": checked,
        "exhausted": queue.dequeue(),
        "cancelled": cancelled,
    }
    signatures = {name: define({"x": x}, {"y": y}) for name, y in outputs.items()}
    with tf.control_dependencies([tf.io.write_file(path, "written")]):
        files = {"write_file": tf.identity(path)}
    files["read_file"] = tf.io.read_file(path)
    return signatures | {name: define({"path": path}, {"y": y}) for name, y in files.items()}


def _counters():
    """`count_classes` and `count_value` share the one op that counts."""
    count, examples = v1.Variable(0.0), v1.placeholder("string", [None])
    x = v1.placeholder("float32", [None])
    counted = tf.fill([tf.shape(examples)[0], 1], count.assign_add(1.0))
    return {
        "increment": define({}, {"y": tf.identity(count.assign_add(1.0))}),
        "add": define({"x": x}, {"y": tf.ones_like(x) * count.assign_add(tf.reduce_sum(x))}),
        "count": define({}, {"y": count.read_value()}),
        "count_classes": define({"inputs": examples}, {"scores": counted}, "classify"),
        "count_value": define({"inputs": examples}, {"outputs": counted}, "regress"),
    }


def _misfits():
    """Signatures over Examples: those in `MISFITS`, and some unusual ones that do fit."""
    examples = v1.placeholder("string", [None])
    ones = tf.ones([tf.shape(examples)[0], 2])
    outputs = {
        "flat_scores": {"scores": ones[:, 0]},
        "double_scores": {"scores": tf.cast(ones, "float64")},
        "one_row": {"scores": ones[:1]},
        "uneven": {"scores": ones, "classes": tf.as_string(ones[:, :1])},
        "binary_labels": {"classes": tf.fill(tf.shape(ones), b"\xff")},
        "wide": {"outputs": ones},
        "whole": {"outputs": tf.cast(ones[:, 0], "int32")},
        "one_value": {"outputs": ones[:1, 0]},
        "only_classes": {"classes": tf.fill(tf.shape(ones), "same")},
        "flat_values": {"outputs": ones[:, 0]},
        "example_as_label": {"classes": tf.io.encode_base64(examples, pad=True)[:, None]},
    }
    return {name: define({"inputs": examples}, it) for name, it in outputs.items()}


def _lookup(file: Path):
    file.write_text("\n".join(VOCABULARY))
    index = tf.lookup.TextFileIndex
    source = tf.lookup.TextFileInitializer(
        str(file), tf.string, index.WHOLE_LINE, tf.int64, index.LINE_NUMBER
    )
    word = v1.placeholder("string", [None])
    return define({"x": word}, {"y": v1.lookup.StaticHashTable(source, -1).lookup(word)})
