"""With caching, batching and compiling all on, each call gets the answer it would get alone."""

import numpy as np
import pytest
import tensorflow as tf

from tests.support.servers import PATIENCE
from tests.support.tf_client import assert_same, predict_request

CALLS = 40


def at_once(client, signature, inputs):
    requests = [predict_request("assorted", it, signature) for it in inputs]
    return [client.stub.Predict.future(request, PATIENCE) for request in requests]


def y(call):
    return tf.make_ndarray(call.result().outputs["y"])


def cache_of(call):
    return dict(call.trailing_metadata()).get("zooserve-cache")


def test_a_pure_signature_is_computed_once(client):
    calls = at_once(client, "double", [{"x": np.array([[0.5, 7.0]])}] * CALLS)
    assert all(y(call).tolist() == [[1, 14]] for call in calls)
    sources = [cache_of(call) for call in calls]
    assert sources.count("miss") == 1 and set(sources) <= {"miss", "shared", "memory"}


def test_joined_calls_get_their_own_rows(client):
    tensors = [np.full((1 + index % 3, 2), float(index)) for index in range(CALLS)]
    calls = at_once(client, "double", [{"x": x} for x in tensors])
    for x, call in zip(tensors, calls, strict=True):
        assert_same(y(call), x * 2)


@pytest.mark.parametrize(("signature", "inputs"), [("increment", {}), ("add", {"x": [1.0]})])
def test_a_counter_counts_every_call(client, signature, inputs):
    before = client.y("count")
    calls = at_once(client, signature, [inputs] * CALLS)
    assert all(y(call).item() > before and cache_of(call) is None for call in calls)
    assert client.y("count") == before + CALLS


def test_a_random_signature_is_never_cached_or_merged(client):
    inputs = [{"x": np.zeros((1, 2))}] * CALLS
    answers = {y(call).tobytes() for _ in range(2) for call in at_once(client, "random", inputs)}
    assert len(answers) == 2 * CALLS


@pytest.mark.parametrize("signature", ["mixing", "rarely_mixing"])
def test_rows_mix_only_within_their_own_call(client, signature):
    tensors = [np.array([[2000.0, 3000], [4000, 5000]]) * (1 + index) for index in range(CALLS)]
    calls = at_once(client, signature, [{"x": x} for x in tensors])
    for x, call in zip(tensors, calls, strict=True):
        assert_same(y(call), x - x.mean(axis=0))


def test_an_assertion_fails_only_its_own_call(client):
    values = [float(index if index % 3 else -1 - index) for index in range(CALLS)]
    calls = at_once(client, "asserting", [{"x": np.full((1, 2), it)} for it in values])
    for value, call in zip(values, calls, strict=True):
        if value < 0:
            assert call.code().name == "INVALID_ARGUMENT"
            assert "x must not be negative" in call.details()
        else:
            assert y(call).tolist() == [[2 * value] * 2]


def test_what_the_compiled_copy_cannot_take_runs_on_tensorflow(server, client):
    with server.client() as native:
        assert native.models("linear")[0].signatures["serving_default"].engine == "litert-float32"
    for x in ([[1, 2]], [1, 2, 3], 4, np.ones((0, 2)), [[np.inf, 3e38]]):
        tensor = np.array(x, "float32")
        assert_same(client.predict("linear", {"x": tensor})["y"], (tf.constant(tensor) * 2).numpy())


def test_an_imported_keras_model_answers_as_tensorflow_does(client, built):
    pixels = np.random.default_rng(0).random((5, 8, 8, 3), "float32")
    reference = tf.saved_model.load(str(built / "keras"))
    found = client.predict("colours", {"pixels": pixels})["output_0"]
    np.testing.assert_allclose(found, reference.serve(pixels), atol=1e-4)
