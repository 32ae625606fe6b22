import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import zooserve
from zooserve.errors import InvalidInput
from zooserve.tensors import DTYPES
from zooserve.v1 import inference_pb2 as pb
from zooserve.v1.tensors import decode_tensors

NUMERIC = [dtype for dtype in DTYPES if dtype not in ("string", "bfloat16")]


def sent(value):
    request = pb.PredictRequest()
    zooserve.Batch({"x": value}).write(request)
    return decode_tensors(pb.PredictRequest.FromString(request.SerializeToString()).tensors.inputs)[
        "x"
    ]


def test_every_exported_name_exists():
    assert all(getattr(zooserve, name).__name__ == name for name in zooserve.__all__)


@given(
    arrays.arrays(st.sampled_from(NUMERIC), arrays.array_shapes(min_dims=0, min_side=0)),
    st.sampled_from("<>"),
)
def test_numbers_arrive_whatever_their_layout(tensor, order):
    stored = tensor.T.astype(tensor.dtype.newbyteorder(order))
    np.testing.assert_array_equal(sent(stored), tensor.T, strict=True)


def test_text_is_utf8_and_bytes_keep_their_trailing_zeros():
    assert sent([["é", b"png\0\0"]]).tolist() == [["é".encode(), b"png\0\0"]]


@pytest.mark.parametrize("value", [[1, "two"], [None], [[1], [1, 2]]])
def test_mixed_or_ragged_values_are_refused(value):
    with pytest.raises(InvalidInput, match="input 'x'"):
        sent(value)


@given(
    st.sampled_from([*DTYPES, "", "object"]),
    st.lists(st.sampled_from([-1, 0, 1, 2, 2**31, 2**62]), max_size=40),
    st.binary(max_size=16),
)
def test_a_message_is_a_tensor_of_its_shape_or_a_clear_error(dtype, shape, content):
    try:
        tensor = decode_tensors({"x": pb.Tensor(dtype=dtype, shape=shape, content=content)})["x"]
    except InvalidInput as error:
        assert str(error).startswith("input 'x': ")
    else:
        assert list(tensor.shape) == shape
