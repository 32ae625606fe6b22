"""The quick way of reading numbers gives what the general way gives, or stands aside."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from zoo_gateway.protocols.json_blocks import Block, read_block
from zoo_gateway.protocols.json_tensors import flatten, parse_object, parse_tensors
from zooserve.errors import InvalidInput

NUMBERS = st.one_of(st.integers(), st.floats(allow_nan=False, allow_infinity=False))
ODD = st.sampled_from([None, True, "1", "],[", {}, float("nan")])
NESTS = st.recursive(st.one_of(NUMBERS, NUMBERS, ODD), lambda it: st.lists(it, max_size=3))


def outcome(parse, body):
    try:
        value = parse(body)["inputs"]
        return repr(tuple(flatten(value["x"] if type(value) is dict and value else value)))
    except InvalidInput as error:
        return str(error)


@given(arrays(np.int16, array_shapes(max_dims=5, max_side=3)), st.sampled_from([None, 1]))
def test_a_rectangular_nest_is_a_block(tensor, indent):
    text = json.dumps(tensor.tolist(), indent=indent).encode()
    assert read_block(text) == Block(tensor.ravel().tolist(), list(tensor.shape))


@settings(max_examples=600)
@given(NESTS, st.booleans())
def test_any_nest_is_read_as_without_blocks(nest, named):
    body = json.dumps({"padding": "." * 2000, "inputs": {"x": nest} if named else nest}).encode()
    assert outcome(lambda it: parse_tensors(it, "inputs"), body) == outcome(parse_object, body)


@pytest.mark.parametrize(
    "text",
    ["[[1],[]]", "[[],[1]]", "[[1,2],[3]]", "[[1],2]", "[1,[2]]", "[[]]", "[[1 2]]", "[1e999]"],
)
def test_a_nest_that_is_nearly_a_block(text):
    body = b'{"inputs": %b}' % text.encode() + b" " * 2000
    assert outcome(lambda it: parse_tensors(it, "inputs"), body) == outcome(parse_object, body)
