"""Predict and `TensorProto`, through TensorFlow Serving's stubs."""

import grpc
import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.framework.tensor_pb2 import TensorProto
from tensorflow_serving.apis.predict_pb2 import PredictRequest

from tests.support.conformance_models import stalling_path
from tests.support.saved_models import DTYPES
from tests.support.tf_client import assert_same, model_spec, predict_request, proto, refused, sample

ROW = {"x": [[1.0, 2.0]]}
PAIR = {"a": [2.0], "b": [3.0]}


def test_the_reply_names_the_version_and_signature_that_answered(client):
    for choice in ({}, {"version": 123}):
        response = client.respond("half_plus_two", {"x": [[2.0]]}, **choice)
        assert response.model_spec == model_spec("half_plus_two", "serving_default", 123)
        assert response.outputs["y"].float_val == [3.0]


@pytest.mark.parametrize(
    ("model", "choice", "code", "words"),
    [
        ("", {}, "INVALID_ARGUMENT", "Missing"),
        ("nobody", {}, "NOT_FOUND", "Servable not found for request: Latest(nobody)"),
        ("linear", {"version": 3}, "NOT_FOUND", "for request: Specific(linear, 3)"),
        ("linear", {"version": 0}, "NOT_FOUND", "Specific(linear, 0)"),
        ("linear", {"label": "x"}, "INVALID_ARGUMENT", "Unrecognized servable version label: x"),
        ("nobody", {"label": "x"}, "INVALID_ARGUMENT", "Unrecognized servable version label: x"),
        ("linear", {"signature": "other"}, "FAILED_PRECONDITION", "'other'"),
    ],
)
def test_a_model_spec_that_matches_nothing(client, model, choice, code, words):
    with refused(code, words):
        client.predict(model, ROW, **choice)


def test_a_request_with_no_model_spec(client):
    with refused("INVALID_ARGUMENT"):
        client.stub.Predict(PredictRequest())


def test_bytes_that_are_no_request(client):
    with refused("INVALID_ARGUMENT", "PredictRequest"):
        client.channel.unary_unary("/tensorflow.serving.PredictionService/Predict")(b"\xff\xff")


def test_long_error_text_is_cut(client):
    with pytest.raises(grpc.RpcError) as caught:
        client.predict("m" * 5000, ROW)
    assert caught.value.details()[1024:] == "...TRUNCATED"


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ({}, "missing input 'x'"),
        (ROW | {"z": [1.0]}, "unknown input 'z'"),
        ({"x": np.ones((1, 2), "float64")}, "must be float32"),
        ({"x": [[1, 2]]}, "must be float32"),
    ],
)
def test_inputs_must_match_the_signature(client, inputs, words):
    with refused("INVALID_ARGUMENT", words):
        client.predict("linear", inputs)


def test_a_signature_without_inputs(client):
    assert client.y("constant").tolist() == [42]


def test_an_omitted_input_takes_its_default(client):
    def answer(**inputs):
        return client.predict("half_plus_two", inputs, "with_defaults")["y"].item()

    assert (answer(x=[[2.0]]), answer(x=[[2.0]], x2=[[5.0]])) == (11, 6)


@pytest.mark.parametrize("shape", [(), (3,), (2, 2), (0, 1)])
def test_only_the_graph_judges_shapes(client, shape):
    y = client.predict("half_plus_two", {"x": np.full(shape, 2, "float32")})["y"]
    assert_same(y, np.full(shape, 3, "float32"))


def test_the_output_filter(client):
    def answer(*outputs):
        return {k: v.item() for k, v in client.predict("assorted", PAIR, "pair", outputs).items()}

    assert answer() == answer("sum", "product") == {"sum": 5, "product": 6}
    assert answer("product") == {"product": 6}
    for outputs in (["other"], ["sum", "sum"]):
        with refused("INVALID_ARGUMENT", "output"):
            answer(*outputs)


@pytest.mark.parametrize(
    ("signature", "inputs", "code"),
    [
        ("pair", {"a": [1.0, 2.0], "b": [1.0, 2.0, 3.0]}, "INVALID_ARGUMENT"),
        ("read_file", {"path": "/no/such/file"}, "NOT_FOUND"),
        ("exhausted", {"x": np.ones((1, 2))}, "OUT_OF_RANGE"),
        ("cancelled", {"x": np.ones((1, 2))}, "CANCELLED"),
    ],
)
def test_a_graph_error_keeps_its_code(client, signature, inputs, code):
    with refused(code):
        client.predict("assorted", inputs, signature)


def test_the_deadline_bounds_a_call(client, tmp_path):
    with stalling_path(tmp_path) as path, refused("DEADLINE_EXCEEDED"):
        client.stub.Predict(predict_request("assorted", {"path": path}, "write_file"), 0.3)
    assert client.y("constant").tolist() == [42]


def test_a_lookup_table_reads_its_asset(client):
    assert client.y("lookup", ["cherry", "durian"]).tolist() == [2, -1]


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_comes_back_in_its_typed_field(client, dtype):
    tensor = sample(dtype)
    reply = client.respond("assorted", {"x": tensor}, dtype).outputs["y"]
    assert not reply.tensor_content
    assert_same(tf.make_ndarray(reply), tensor)
    assert_same(client.y(dtype, reply), tensor)


def test_a_reply_holds_every_element_and_always_a_shape(client):
    def echo(x):
        return client.respond("assorted", {"x": x}, "float32").outputs["y"]

    assert echo(np.zeros(5, "float32")).float_val == [0] * 5
    assert echo(1.0).HasField("tensor_shape")


@pytest.mark.parametrize(
    ("dtype", "shape", "fields", "expected"),
    [
        ("float32", [1], {"tensor_content": b"\0\0\x80\x3f", "float_val": [5]}, [1]),
        ("float32", [4], {"float_val": [1, 2]}, [1, 2, 2, 2]),
        ("float32", [2], {}, [0, 0]),
        ("float32", [2], {"float_val": [1, 2, 3]}, [1, 2]),
        ("float32", [], {"float_val": [7]}, 7),
        ("float32", [0], {"float_val": [7]}, []),
        ("float16", [2], {"half_val": [0x3C00]}, [1, 1]),
        ("bfloat16", [1], {"half_val": [0x3F80]}, [1]),
        ("int8", [2], {"int_val": [200, 257]}, [-56, 1]),
        ("uint16", [1], {"int_val": [-1]}, [65535]),
        ("complex64", [2], {"scomplex_val": [1, 2]}, [1 + 2j, 1 + 2j]),
        ("string", [2], {}, [b"", b""]),
        ("string", [3], {"string_val": [b"a", b"b\0"]}, [b"a", b"b\0", b"b\0"]),
        ("string", [2], {"tensor_content": b"\x01\x80\x01a" + b"b" * 128}, [b"a", b"b" * 128]),
    ],
)
def test_tensor_proto_quirks(client, dtype, shape, fields, expected):
    assert client.y(dtype, proto(dtype, shape, **fields)).tolist() == expected


@pytest.mark.parametrize(
    "tensor",
    [
        proto("float32", [2], tensor_content=b"1234"),
        proto("float32", [1], tensor_content=b"12345"),
        proto("float32", [-1, 2], float_val=[1, 2]),
        proto("float32", [1 << 30], float_val=[1]),
        proto("float32", [1 << 62, 1 << 62], float_val=[1]),
        proto("float32", [1 << 36, 0]),
        proto("string", [1 << 20], string_val=[b"x" * 1000]),
        proto("string", [1 << 30], tensor_content=b"\x01a"),
        proto("resource", []),
        TensorProto(float_val=[1]),
    ],
)
def test_an_impossible_tensor_is_refused_by_name(client, tensor):
    with refused("INVALID_ARGUMENT", "input 'x': "):
        client.y("row_sums", tensor)
