"""Properties of the parsers: they agree with the reference, and refuse bad input in words."""

import json
from contextlib import suppress

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from tritonclient.utils import serialize_byte_tensor

from tests.support.saved_models import DTYPES
from tests.support.tf_client import assert_same, proto
from zoo_gateway.protocols import json_tensors
from zoo_gateway.protocols.http import json_response
from zooserve.errors import InvalidInput
from zooserve.open_inference import decode_raw, encode_raw
from zooserve.tfserving import messages
from zooserve.tfserving.tensors import decode_tensor, encode_tensor
from zooserve.tfserving.text_files import read_text_proto

thorough = settings(max_examples=300)

SHAPES = arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=3)
SIZES = st.lists(st.integers(-1, 3) | st.sampled_from([1 << 31, 1 << 62]), max_size=3)
STRINGS = arrays.arrays(object, SHAPES, elements=st.binary(max_size=200))
JSON_DTYPES = [it for it in DTYPES if it not in ("string", "bfloat16", "float16") and "x" not in it]
NUMBERS = arrays.arrays(st.sampled_from(JSON_DTYPES), SHAPES)

_INT32, _FLOAT32 = st.integers(-(1 << 31), (1 << 31) - 1), st.floats(width=32, allow_nan=False)
TYPED_FIELDS = {
    "float_val": st.lists(_FLOAT32, max_size=6),
    "double_val": st.lists(st.floats(allow_nan=False), max_size=6),
    "int_val": st.lists(_INT32, max_size=6),
    "int64_val": st.lists(st.integers(-(1 << 63), (1 << 63) - 1), max_size=6),
    "uint32_val": st.lists(st.integers(0, (1 << 32) - 1), max_size=6),
    "uint64_val": st.lists(st.integers(0, (1 << 64) - 1), max_size=6),
    "half_val": st.lists(st.integers(0, 0x7BFF), max_size=6),
    "bool_val": st.lists(st.booleans(), max_size=6),
    "string_val": st.lists(st.binary(max_size=4), max_size=6),
    "scomplex_val": st.lists(_FLOAT32, max_size=3).map(lambda it: it * 2),
    "dcomplex_val": st.lists(_FLOAT32, max_size=3).map(lambda it: it * 2),
}

TEXT = st.text(st.characters(codec=None), max_size=4)  # lone surrogates too
KEYS = st.sampled_from(["x", "a", "b", "b64", "binary_data_size", "classification"]) | TEXT
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT | st.just(10**400),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=6,
)


def ours(message):
    return decode_tensor(messages.TensorProto.FromString(message.SerializeToString()))


def tensorflows(message, dtype):
    """By the C++ parser that TensorFlow Serving uses."""
    parsed = tf.io.parse_tensor(message.SerializeToString(), dtype).numpy()
    return np.array(parsed, object if dtype == "string" else None)


@thorough
@given(st.sampled_from(DTYPES), SHAPES, st.fixed_dictionaries(TYPED_FIELDS))
def test_typed_fields_are_read_as_tensorflow_reads_them(dtype, shape, fields):
    message = proto(dtype, shape, **fields)
    assert_same(ours(message), tensorflows(message, dtype))


@given(NUMBERS | STRINGS, st.booleans())
def test_tensorflow_reads_back_what_is_written(tensor, as_content):
    encode_tensor(tensor, message := messages.TensorProto(), as_content)
    dtype = "string" if tensor.dtype.hasobject else tensor.dtype.name
    np.testing.assert_array_equal(tensorflows(message, dtype), tensor, strict=True)
    np.testing.assert_array_equal(ours(message), tensor, strict=True)


@thorough
@given(st.sampled_from(DTYPES), SIZES, st.binary(max_size=8))
def test_any_content_is_read_to_its_shape_or_refused(dtype, shape, content):
    with suppress(InvalidInput):
        assert ours(proto(dtype, shape, tensor_content=content)).shape == tuple(shape)
    with suppress(InvalidInput):
        tensor = decode_raw(dtype, shape, content)
        assert tensor.shape == tuple(shape) and (dtype == "bool" or encode_raw(tensor) == content)


@given(STRINGS.filter(np.size))
def test_raw_strings_are_tritonclients(tensor):
    content = serialize_byte_tensor(tensor).item()
    assert encode_raw(tensor) == content
    assert_same(decode_raw("string", tensor.shape, content), tensor)


@thorough
@given((NUMBERS | STRINGS).filter(np.size))
def test_json_loses_nothing(tensor):
    body = json_response({"x": json_tensors.from_tensor(tensor, as_base64=True)}).body
    elements, shape = json_tensors.flatten(json_tensors.parse_object(body)["x"])
    dtype = "string" if tensor.dtype.hasobject else tensor.dtype.name
    found = json_tensors.to_vector(elements, dtype).reshape(shape)
    np.testing.assert_array_equal(found, tensor, strict=True)


@given(st.lists(st.sampled_from([*'{}[]<>:,"\\#\n\0é1', "config", "model_config_list", "name"])))
def test_any_config_file_is_read_or_refused_with_its_line(tmp_path_factory, pieces):
    file = tmp_path_factory.getbasetemp() / "fuzzed.config"
    file.write_text("model_config_list { config { " + " ".join(pieces))
    try:
        assert read_text_proto(file, messages.ModelServerConfig()).HasField("model_config_list")
    except InvalidInput as error:
        assert "None" not in str(error)


def assert_no_fault_of_the_server(server, path, body):
    response = server.http.post(path, content=body if type(body) is bytes else json.dumps(body))
    assert response.status_code in (200, 400, 501), response.text


@thorough
@given(st.sampled_from([*DTYPES, "pair", "text"]), st.sampled_from(["instances", "inputs"]), JSON)
def test_no_predict_body_is_the_servers_fault(server, signature, form, value):
    body = {"signature_name": signature, form: value}
    assert_no_fault_of_the_server(server, "/v1/models/assorted:predict", body)


@given(st.dictionaries(KEYS, JSON), JSON | st.just({}))
def test_no_example_is_the_servers_fault(server, example, context):
    body = {"signature_name": "flat_values", "examples": [example], "context": context}
    assert_no_fault_of_the_server(server, "/v1/models/assorted:regress", body)


@thorough
@given(
    st.fixed_dictionaries(
        {
            "name": KEYS,
            "datatype": st.sampled_from(["FP32", "BYTES", "INT8", "BOOL", "BF16"]) | TEXT,
            "shape": SIZES | JSON,
        },
        optional={"data": JSON, "parameters": JSON},
    ),
    st.dictionaries(st.sampled_from(["id", "outputs", "parameters"]), JSON, max_size=1),
)
def test_no_infer_body_is_the_servers_fault(server, tensor, others):
    assert_no_fault_of_the_server(server, "/v2/models/linear/infer", {"inputs": [tensor], **others})


@pytest.mark.parametrize("depth", [40, 2000, 200_000])
@pytest.mark.parametrize("path", ["/v1/models/linear:predict", "/v2/models/linear/infer"])
def test_deep_nesting_is_refused(server, path, depth):
    body = b'{"inputs": %b1%b}' % (b"[" * depth, b"]" * depth)
    assert server.http.post(path, content=body).status_code == 400
