"""SavedModels as users bring them. Each function writes one into a folder that does not exist."""

import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2

v1 = tf.compat.v1

DTYPES = (
    *("float16", "bfloat16", "float32", "float64", "complex64", "complex128", "bool", "string"),
    *("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
)
VOCABULARY = ("apple", "banana", "cherry")
CUSTOM_OP = "SecretSauce"


def rows(*shape, dtype="float32"):
    return tf.TensorSpec([None, *shape], dtype)


def signature(function, **specs):
    named = {name: tf.TensorSpec(it.shape, it.dtype, name) for name, it in specs.items()}
    return tf.function(function, autograph=False).get_concrete_function(**named)


def save(folder: Path, *tracked, **signatures) -> None:
    module = tf.Module()
    module.tracked = list(tracked)
    tf.saved_model.save(module, str(folder), signatures=signatures)


def save_v1(folder: Path, session, signatures, tags=("serve",), **options) -> None:
    builder = v1.saved_model.Builder(str(folder))
    builder.add_meta_graph_and_variables(session, list(tags), signatures, **options)
    builder.save()


def signature_v1(inputs, outputs, method="predict"):
    def infos(tensors):
        return {name: v1.saved_model.build_tensor_info(it) for name, it in tensors.items()}

    return v1.saved_model.build_signature_def(
        infos(inputs), infos(outputs), f"tensorflow/serving/{method}"
    )


def half_plus_two(folder: Path) -> None:
    """TF1. y = x / 2 + 2 and y2 = x / 2 + 3; Examples hold one float, `x`.

    serving_default: x [n,1] -> y             with_defaults: x, x2 (default [[10]]) -> y = x/2 + x2
    regress_x_to_y, regress_x_to_y2           classify_x_to_y: `scores` [n,1] only
    classify_with_labels: `classes` low, high and `scores` y, y2
    """
    with tf.Graph().as_default(), v1.Session() as session:
        a, b, c = (v1.Variable(value, use_resource=False) for value in (0.5, 2.0, 3.0))
        examples = v1.placeholder(tf.string, name="tf_example")
        parsed = tf.io.parse_example(examples, {"x": tf.io.FixedLenFeature([1], tf.float32)})
        x = tf.identity(parsed["x"], name="x")
        x = v1.placeholder_with_default(x, [None, 1], name="fed_x")
        x2 = v1.placeholder(tf.float32, [None, 1], name="x2")
        y, y2 = tf.add(a * x, b, name="y"), tf.add(a * x, c, name="y2")
        labels = tf.tile([["low", "high"]], [tf.shape(x)[0], 1])
        with_defaults = signature_v1({"x": x, "x2": x2}, {"y": a * x + x2})
        with_defaults.defaults["x2"].CopyFrom(tf.make_tensor_proto([[10.0]]))
        feed = {"inputs": examples}
        signatures = {
            "serving_default": signature_v1({"x": x}, {"y": y}),
            "with_defaults": with_defaults,
            "regress_x_to_y": signature_v1(feed, {"outputs": y}, "regress"),
            "regress_x_to_y2": signature_v1(feed, {"outputs": y2}, "regress"),
            "classify_x_to_y": signature_v1(feed, {"scores": y}, "classify"),
            "classify_with_labels": signature_v1(
                feed, {"classes": labels, "scores": tf.concat([y, y2], 1)}, "classify"
            ),
        }
        session.run(v1.global_variables_initializer())
        save_v1(folder, session, signatures)


def several_signatures(folder: Path) -> None:
    """serving_default: a, b [n,2] -> sum, product [n,2]. double: x [n,2] -> y = 2x."""
    two = tf.Variable(2.0)
    save(
        folder,
        two,
        serving_default=signature(
            lambda a, b: {"sum": a + b, "product": a * b}, a=rows(2), b=rows(2)
        ),
        double=signature(lambda x: {"y": x * two}, x=rows(2)),
    )


def strings(folder: Path) -> None:
    """text [n] -> upper, length, echo_bytes."""

    def serve(text):
        return {
            "upper": tf.strings.upper(text),
            "length": tf.strings.length(text),
            "echo_bytes": tf.identity(text),
        }

    save(folder, serving_default=signature(serve, text=rows(dtype="string")))


def scalars(folder: Path) -> None:
    """serving_default: x [] -> y = x + 1. total: x [n] -> y [], the sum. constant: -> y = 42."""
    save(
        folder,
        serving_default=signature(lambda x: {"y": x + 1}, x=tf.TensorSpec([])),
        total=signature(lambda x: {"y": tf.reduce_sum(x)}, x=rows()),
        constant=signature(lambda: {"y": tf.constant(42.0)}),
    )


def identities(folder: Path) -> None:
    """A signature for each name in `DTYPES`, and serving_default for float32: any x -> y."""
    signatures = {
        dtype: signature(lambda x: {"y": tf.identity(x)}, x=tf.TensorSpec(None, dtype))
        for dtype in DTYPES
    }
    save(folder, serving_default=signatures["float32"], **signatures)


def lookup_table(folder: Path) -> None:
    """word [n] -> id, the place in `VOCABULARY` or -1, read from an asset."""
    with tempfile.TemporaryDirectory() as scratch:
        words = Path(scratch, "vocabulary.txt")
        words.write_text("\n".join(VOCABULARY))
        index = tf.lookup.TextFileIndex
        source = tf.lookup.TextFileInitializer(
            str(words), tf.string, index.WHOLE_LINE, tf.int64, index.LINE_NUMBER
        )
        table = tf.lookup.StaticHashTable(source, -1)
        serve = signature(lambda word: {"id": table.lookup(word)}, word=rows(dtype="string"))
        save(folder, table, serving_default=serve)


def counter(folder: Path) -> None:
    """increment: -> count, after adding 1. read: -> count. serving_default: x [n] adds its sum.

    double: x [n] -> y = 2x, which leaves the count alone.
    """
    count, two = tf.Variable(0.0), tf.Variable(2.0)
    save(
        folder,
        count,
        two,
        serving_default=signature(
            lambda x: {"count": count.assign_add(tf.reduce_sum(x))}, x=rows()
        ),
        increment=signature(lambda: {"count": count.assign_add(1.0)}),
        read=signature(lambda: {"count": count.read_value()}),
        double=signature(lambda x: {"y": x * two}, x=rows()),
    )


def random(folder: Path) -> None:
    """x [n,2] -> y = x + noise."""
    serve = signature(lambda x: {"y": x + tf.random.uniform(tf.shape(x))}, x=rows(2))
    save(folder, serving_default=serve)


def row_mixing(folder: Path) -> None:
    """serving_default: x [n,2] -> y, less the mean row. rarely: the same, but only above 1000."""

    def centre(x):
        return x - tf.reduce_mean(x, axis=0)

    save(
        folder,
        serving_default=signature(lambda x: {"y": centre(x)}, x=rows(2)),
        rarely=signature(lambda x: {"y": tf.where(x > 1000, centre(x), x)}, x=rows(2)),
    )


def asserting(folder: Path) -> None:
    """x [n,2] -> y = 2x, refusing a negative x with "x must not be negative"."""

    def serve(x):
        with tf.control_dependencies(
            [tf.debugging.assert_non_negative(x, message="x must not be negative")]
        ):
            return {"y": x * 2}

    save(folder, serving_default=signature(serve, x=rows(2)))


def sparse_and_dense(folder: Path) -> None:
    """TF1. `sparse` takes a SparseTensor, which no request can hold. serving_default: y = 2x."""
    with tf.Graph().as_default(), v1.Session() as session:
        x, sparse = v1.placeholder(tf.float32, [None, 2]), v1.sparse_placeholder(tf.float32)
        signatures = {
            "serving_default": signature_v1({"x": x}, {"y": x * 2}),
            "sparse": signature_v1({"x": sparse}, {"y": tf.sparse.reduce_sum(sparse)}),
        }
        save_v1(folder, session, signatures)


def missing_custom_op(folder: Path) -> None:
    """Needs `CUSTOM_OP`, which no TensorFlow has."""
    save(folder, serving_default=signature(lambda x: {"y": tf.tanh(x)}, x=rows(2)))
    file = folder / "saved_model.pb"
    model = saved_model_pb2.SavedModel.FromString(file.read_bytes())
    for function in model.meta_graphs[0].graph_def.library.function:
        for node in function.node_def:
            if node.op == "Tanh":
                node.op = CUSTOM_OP
    file.write_bytes(model.SerializeToString())


def image_classifier(keras):
    """pixels [n,8,8,3] -> 3 probabilities, with the same weights every time."""
    layers = keras.layers
    pixels = keras.Input((8, 8, 3), name="pixels")
    features = layers.BatchNormalization()(layers.Conv2D(4, 3, activation="relu")(pixels))
    features = layers.Dropout(0.5)(layers.Flatten()(features))
    model = keras.Model(pixels, layers.Dense(3, activation="softmax", name="scores")(features))
    generator = np.random.default_rng(0)
    model.set_weights([generator.uniform(0, 0.1, it.shape) for it in model.get_weights()])
    return model


def keras3(folder: Path) -> None:
    """`image_classifier` through `model.export`: pixels -> output_0."""
    import keras

    image_classifier(keras).export(str(folder), verbose=False)


def keras2(folder: Path) -> None:
    """`image_classifier` through Keras 2's `model.save`: pixels -> scores."""
    import tf_keras

    image_classifier(tf_keras).save(str(folder), save_format="tf")
