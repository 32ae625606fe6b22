"""TensorFlow Serving's REST API, over plain HTTP."""

import base64
import gzip
import json
import math

import numpy as np
import pytest
import tensorflow as tf

from tests.support.saved_models import DTYPES
from tests.support.tf_client import assert_same, sample

NO_JSON_FORM = ("float16", "bfloat16", "uint16", "complex64", "complex128")
ROW = b'{"instances": [[1, 2]]}'
PREDICT = "/v1/models/linear:predict"


@pytest.fixture
def ask(server):
    """Post to one of `assorted`'s signatures."""

    def post(signature, verb="predict", **body):
        content = json.dumps({"signature_name": signature, **body})
        return server.http.post(f"/v1/models/assorted:{verb}", content=content)

    return post


def assert_error(response, status, words=""):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/json"
    assert response.json().keys() == {"error"} and words in response.json()["error"]


@pytest.mark.parametrize("path", ["half_plus_two", "half%5Fplus_two/versions/0123"])
def test_status(server, path):
    entry = {"error_code": "OK", "error_message": ""}
    assert server.http.get(f"/v1/models/{path}").json() == {
        "model_version_status": [{"version": "123", "state": "AVAILABLE", "status": entry}]
    }


def test_metadata(server):
    reply = server.http.get("/v1/models/half_plus_two/versions/123/metadata").json()
    assert reply["model_spec"] == {"name": "half_plus_two", "signature_name": "", "version": "123"}
    dimensions = [{"size": "-1", "name": ""}, {"size": "1", "name": ""}]
    tensor = {"dtype": "DT_FLOAT", "tensor_shape": {"dim": dimensions, "unknown_rank": False}}
    assert reply["metadata"]["signature_def"].keys() == {"signature_def"}
    assert reply["metadata"]["signature_def"]["signature_def"]["serving_default"] == {
        "inputs": {"x": tensor | {"name": "fed_x:0"}},
        "outputs": {"y": tensor | {"name": "y:0"}},
        "method_name": "tensorflow/serving/predict",
        "defaults": {},
    }


@pytest.mark.parametrize(
    ("signature", "body", "reply"),
    [
        ("float32", {"instances": [1, 2.5]}, {"predictions": [1, 2.5]}),
        ("float32", {"instances": [{"x": [1]}, {"x": [2]}]}, {"predictions": [[1], [2]]}),
        ("float32", {"inputs": [[1], [2]]}, {"outputs": [[1], [2]]}),
        ("float32", {"inputs": 3}, {"outputs": 3}),
        ("float32", {"inputs": [[], []]}, {"outputs": [[], []]}),
        ("float32", {"inputs": {"x": 3, "extra": 4}, "other": 5}, {"outputs": 3}),
        ("total", {"inputs": [1, 2]}, {"outputs": 3}),
        ("pair", {"instances": [{"a": 2, "b": 3}]}, {"predictions": [{"sum": 5, "product": 6}]}),
        ("pair", {"inputs": {"a": [2], "b": 3}}, {"outputs": {"sum": [5], "product": [6]}}),
        ("string", {"inputs": {"b64": "aGk="}}, {"outputs": "hi"}),
        ("string", {"instances": [{"b64": "aGk"}, "é"]}, {"predictions": ["hi", "é"]}),
        (
            "text",
            {"instances": [{"x": {"b64": "aGk="}}]},
            {"predictions": [{"text": "hi", "text_bytes": {"b64": "aGk="}}]},
        ),
    ],
)
def test_json_forms(ask, signature, body, reply):
    response = ask(signature, **body)
    assert (response.json(), response.headers["content-type"]) == (reply, "application/json")


@pytest.mark.parametrize(
    ("signature", "body"),
    [
        ("float32", {}),
        ("float32", {"instances": [1], "inputs": [1]}),
        ("float32", {"instances": []}),
        ("float32", {"instances": 1}),
        ("float32", {"instances": [[1], [1, 2]]}),
        ("float32", {"instances": [1, [1]]}),
        ("float32", {"instances": [{"x": 1}, 1]}),
        ("float32", {"instances": [1, {"x": 1}]}),
        ("float32", {"instances": [{"x": 1, "extra": 1}]}),
        ("float32", {"inputs": [None]}),
        ("float32", {"inputs": ["1"]}),
        ("float32", {"inputs": [True]}),
        ("int32", {"inputs": [1.0]}),
        ("int32", {"inputs": [1 << 31]}),
        ("uint8", {"inputs": [-1]}),
        ("bool", {"inputs": [1]}),
        ("string", {"inputs": [1]}),
        ("string", {"inputs": [{"b64": "!"}]}),
        ("string", {"inputs": [{"b64": "aGk=", "more": 1}]}),
        ("pair", {"instances": [1]}),
        ("pair", {"instances": [{"a": 1}]}),
        ("pair", {"inputs": 1}),
        ("pair", {"inputs": {"a": 1}}),
        ("total", {"instances": [1, 2]}),
        ("uneven_outputs", {"instances": [1]}),
        ("constant", {"inputs": {}}),
        ("constant", {"instances": [{}]}),
        ("to_half", {"inputs": [1]}),
        ("other", {"inputs": [1]}),
        (5, {"inputs": [1]}),
    ],
)
def test_a_body_that_does_not_fit(ask, signature, body):
    assert_error(ask(signature, **body), 400)


@pytest.mark.parametrize("dtype", sorted(set(DTYPES) - {"string", *NO_JSON_FORM}))
def test_numbers_come_back_exactly(ask, dtype):
    tensor = sample(dtype)
    found = ask(dtype, instances=tensor.tolist()).json()["predictions"]
    assert type(found[1][0]) is type(tensor.item(0))
    assert_same(np.array(found, dtype), tensor)


@pytest.mark.parametrize("dtype", NO_JSON_FORM)
def test_dtypes_that_json_cannot_hold(ask, dtype):
    assert_error(ask(dtype, inputs=[1]), 501)
    assert_error(ask(dtype, instances=[1]), 400)


def test_numbers_are_short_and_may_be_infinite(ask):
    assert "[3.0,0.2]" in ask("float32", inputs=[3, 0.2]).text
    mixed = ask("float32", inputs=[math.nan, math.inf, -math.inf, 0.2])
    assert "[NaN,Infinity,-Infinity,0.2]" in mixed.text


def test_a_string_is_written_whether_or_not_it_is_utf8(ask):
    assert ask("string", inputs={"b64": "/w=="}).content == b'{"outputs":"\xff"}'


def test_an_input_with_a_default_may_be_left_out(server):
    body = {"signature_name": "with_defaults", "inputs": {"x": [[2]]}}
    assert server.http.post("/v1/models/half_plus_two:predict", json=body).json()["outputs"] == [
        [11]
    ]


@pytest.mark.parametrize(
    ("content", "headers"),
    [
        (ROW, {"Content-Type": "text/plain"}),
        (ROW + b" and more", {}),
        (b"\xef\xbb\xbf" + ROW, {}),
        (gzip.compress(ROW), {"Content-Encoding": "gzip"}),
        ([ROW[:9], ROW[9:]], {}),
    ],
    ids=["any type", "text after", "byte order mark", "gzip", "chunked"],
)
def test_bodies_as_they_arrive(server, content, headers):
    response = server.http.post(PREDICT, content=content, headers=headers)
    assert response.json() == {"predictions": [[2, 4]]}
    assert "content-encoding" not in response.headers


@pytest.mark.parametrize("content", [ROW, gzip.compress(ROW)[:-4]], ids=["plain", "cut short"])
def test_damaged_gzip(server, content):
    response = server.http.post(PREDICT, content=content, headers={"Content-Encoding": "gzip"})
    assert_error(response, 400)


def test_the_cache_header(server):
    replies = [server.http.post(PREDICT, json={"inputs": [[0.125, 9]]}) for _ in range(2)]
    assert [it.headers["zooserve-cache"] for it in replies] == ["miss", "memory"]


def test_classify_and_regress(server):
    def results(verb, signature):
        body = {"signature_name": signature, "context": {"x": 2.0}, "examples": [{}, {"x": [4.0]}]}
        return server.http.post(f"/v1/models/half_plus_two:{verb}", json=body).json()

    assert results("regress", "regress_x_to_y") == {"results": [3, 4]}
    assert results("classify", "classify_with_labels") == {
        "results": [[["low", 3], ["high", 4]], [["low", 4], ["high", 5]]]
    }


def test_the_literal_sets_the_kind_of_a_feature(ask):
    given = {"i": 2, "t": [True], "f": 2.0, "s": ["a", {"b64": "/w=="}], "none": []}
    [[[label, _]]] = ask("example_as_label", "classify", examples=[given]).json()["results"]
    features = {
        "i": {"int64_list": {"value": [2]}},
        "t": {"int64_list": {"value": [1]}},
        "f": {"float_list": {"value": [2]}},
        "s": {"bytes_list": {"value": [b"a", b"\xff"]}},
        "none": {},
    }
    found = tf.train.Example.FromString(base64.urlsafe_b64decode(label))
    assert found == tf.train.Example(features={"feature": features})


@pytest.mark.parametrize(
    "examples", [[], {}, [1], *([{"x": it}] for it in ([1, 2.0], None, [[1]], {"a": 1}, 1 << 63))]
)
def test_examples_that_do_not_fit(ask, examples):
    assert_error(ask("flat_values", "regress", examples=examples), 400)


@pytest.mark.parametrize(
    ("signature", "inputs", "status"),
    [
        ("read_file", "/no/such/file", 404),
        ("exhausted", [[1, 1]], 400),
        ("cancelled", [[1, 1]], 499),
    ],
)
def test_a_graph_error_sets_the_status(ask, signature, inputs, status):
    assert_error(ask(signature, inputs=inputs), status)


@pytest.mark.parametrize(
    ("method", "path", "content", "status", "words"),
    [
        ("POST", "/v1/models/nobody:predict", b"{", 400, "JSON Parse error"),
        ("POST", "/v1/models/nobody:predict", b'{"signature_name": "x"}', 404, "Latest(nobody)"),
        ("POST", PREDICT, b'{"signature_name": "x", "inputs": null}', 400, "no signature 'x'"),
        ("POST", PREDICT, b"", 400, "JSON"),
        ("POST", PREDICT, b"[1]", 400, "object"),
        ("POST", "/v1/models/linear/versions/2:predict", ROW, 404, "Specific(linear, 2)"),
        ("POST", "/v1/models/linear/labels/a%20b:predict", ROW, 400, "label: a b"),
        ("GET", "/v1/models/nobody", b"", 404, "nobody"),
        ("GET", "/v1/models/nobody/metadata", b"", 404, "nobody"),
        ("GET", "/v1/models", b"", 400, ""),
        ("GET", PREDICT, b"", 400, "Malformed request: GET /v1/models/linear:predict"),
        ("POST", "/v1/models/linear", ROW, 400, "Malformed request"),
        ("POST", "/v1/models/linear:guess", ROW, 400, "Malformed request"),
        ("POST", "/v1/models/linear/versions/x:predict", ROW, 400, "Malformed request"),
        ("POST", f"{PREDICT}?a=b", ROW, 400, "Malformed request"),
        ("OPTIONS", PREDICT, b"", 400, "Malformed request"),
    ],
)
def test_routes_that_fail(server, method, path, content, status, words):
    assert_error(server.http.request(method, path, content=content), status, words)


def test_another_path_is_not_found_and_not_json(server):
    response = server.http.get("/elsewhere")
    assert (response.status_code, response.headers["content-type"]) == (404, "text/plain")
