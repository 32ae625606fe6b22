import pytest
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2

from tests.support import saved_models
from tests.support.graphs import traits_of
from tests.support.saved_models import rows, save, save_v1, signature, signature_v1, v1
from zoo_runtime.analysis.traits import decide_traits
from zoo_store.manifest import Traits


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "model"


def traits_in(folder):
    model = saved_model_pb2.SavedModel.FromString((folder / "saved_model.pb").read_bytes())
    [graph] = model.meta_graphs
    return decide_traits(graph, [name for name in graph.signature_def if not name.startswith("_")])


def noisy(x):
    return x + tf.random.normal([])


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (noisy, "is random"),
        (tf.function(noisy, autograph=False), "is random"),
        (lambda x: tf.cond(x[0] > 1e6, lambda: noisy(x), lambda: x), "is random"),
        (lambda x: tf.while_loop(lambda y: y[0] < 0, lambda y: [noisy(y)], [x])[0], "is random"),
        (lambda x: x + tf.cast(tf.timestamp(), tf.float32), "clock"),
        (lambda x: tf.io.read_file("notes.txt"), "files"),
        (lambda x: tf.numpy_function(abs, [x], tf.float32), "PyFunc is not known to be pure"),
    ],
)
def test_an_impure_signature_gets_no_shortcut(function, reason):
    traits = traits_of(function, rows())
    assert reason in traits.not_cached
    assert traits.not_batched == traits.not_compiled == traits.not_cached


def test_a_pure_loop_is_cached():
    def halve(x):
        return tf.while_loop(lambda y: y[0] > 1, lambda y: [y / 2], [x])[0]

    assert traits_of(halve, rows()).not_cached is None


def test_only_signatures_that_share_a_counter_are_held_back(folder):
    saved_models.counter(folder)
    traits = traits_in(folder)
    assert "changes state" in traits["increment"].not_cached
    assert traits["read"].not_cached == "it reads state that 'increment' changes"
    assert traits["double"] == Traits()


def test_a_change_in_a_branch_that_no_output_needs_still_counts(folder):
    calls = tf.Variable(0.0)

    def serve(x):
        tf.cond(x[0] > 0, lambda: calls.assign_add(1.0), lambda: 0.0)
        return {"y": x}

    read = signature(lambda x: {"y": x * calls}, x=rows())
    save(folder, calls, serve=signature(serve, x=rows()), read=read)
    traits = traits_in(folder)
    assert "changes state" in traits["serve"].not_cached
    assert "'serve' changes" in traits["read"].not_cached


def test_a_table_is_state_only_if_something_writes_to_it(folder, tmp_path):
    table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.int64, -1)

    def put(key):
        table.insert(key, key)
        return {"key": key}

    get = signature(lambda key: {"value": table.lookup(key)}, key=rows(dtype="int64"))
    save(folder, table, get=get, put=signature(put, key=rows(dtype="int64")))
    assert "'put' changes" in traits_in(folder)["get"].not_cached

    saved_models.lookup_table(tmp_path / "fixed")
    fixed = traits_in(tmp_path / "fixed")["serving_default"]
    assert (fixed.not_cached, fixed.not_batched) == (None, None)


def test_tf1_counters_and_loops(folder):
    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default(), v1.Session() as session:
            count = v1.Variable(0.0, use_resource=False)
            x = v1.placeholder(tf.float32, [None])
            with tf.control_dependencies([v1.assign_add(count, 1.0)]):
                counted = tf.identity(x)
            looped = tf.while_loop(lambda y: y[0] > 1, lambda y: y / 2, [x])
            outputs = {"count": counted, "read": x * count, "loop": tf.nest.flatten(looped)[0]}
            session.run(count.initializer)
            signatures = {name: signature_v1({"x": x}, {"y": y}) for name, y in outputs.items()}
            save_v1(folder, session, signatures)
    finally:
        v1.enable_control_flow_v2()
    traits = traits_in(folder)
    assert "changes state" in traits["count"].not_cached
    assert "'count' changes" in traits["read"].not_cached
    assert traits["loop"].not_cached is None
    assert traits["loop"].not_batched
    assert traits["loop"].not_compiled


@pytest.mark.parametrize("random", [False, True])
def test_state_that_is_set_while_loading(folder, random):
    with tf.Graph().as_default(), v1.Session() as session:
        offset, x = v1.Variable(0.0), v1.placeholder(tf.float32, [None])
        session.run(offset.initializer)
        main_op = tf.group(offset.assign(tf.random.normal([]) if random else 1.0))
        save_v1(folder, session, {"f": signature_v1({"x": x}, {"y": x + offset})}, main_op=main_op)
    traits = traits_in(folder)["f"]
    assert bool(traits.not_cached) == random
    assert "loads" in traits.not_compiled


def test_tf1_predict_classify_and_regress_are_batched(folder):
    saved_models.half_plus_two(folder)
    traits = traits_in(folder)
    assert traits["serving_default"] == Traits()
    assert [name for name, it in traits.items() if it.not_batched] == ["with_defaults"]


def transformer(keras):
    layers = keras.layers
    ids = keras.Input((None,), dtype="int32")
    x = layers.Embedding(50, 8)(ids)
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 4)(x, x))
    x = layers.GlobalAveragePooling1D()(layers.Dense(8, activation="gelu")(x))
    return keras.Model(ids, layers.Dense(3, activation="softmax")(x))


@pytest.mark.parametrize("build", [saved_models.image_classifier, transformer])
@pytest.mark.parametrize("package", ["keras", pytest.param("tf_keras", marks=pytest.mark.slow)])
def test_ordinary_keras_models_get_every_shortcut(folder, package, build):
    model = build(__import__(package))
    model.export(str(folder)) if package == "keras" else model.save(str(folder))
    assert traits_in(folder)["serving_default"] == Traits()


def test_a_keras_model_with_a_vocabulary_is_batched(folder):
    import keras

    layers = keras.layers
    word = keras.Input((), dtype="string")
    vector = layers.Embedding(3, 4)(layers.StringLookup(vocabulary=["a", "b"])(word))
    keras.Model(word, layers.Dense(2, activation="softmax")(vector)).export(str(folder))
    assert traits_in(folder)["serving_default"].not_batched is None


@pytest.mark.slow
@pytest.mark.parametrize("name", ["MobileNetV2", "MobileNetV3Small", "ResNet50", "EfficientNetB0"])
def test_keras_applications_get_every_shortcut(folder, name):
    import keras

    getattr(keras.applications, name)(weights=None).export(str(folder))
    assert traits_in(folder)["serving_default"] == Traits()
