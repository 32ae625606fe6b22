"""Tensors to and from JSON, strictly: a value of the wrong kind is an error, never a guess."""

import base64
import json
from contextlib import suppress
from itertools import chain
from typing import Any

import msgspec
import numpy as np
import orjson

from zoo_gateway.protocols.json_blocks import Block, read_block
from zooserve.buffers import string_count
from zooserve.errors import InvalidInput
from zooserve.limits import MAX_JSON_DEPTH, MAX_RANK
from zooserve.tensors import STRING, Array, numpy_dtype, strings

_ALLOWED: dict[str, tuple[set[type], str]] = {
    "f": ({float, int}, "numbers"),
    "i": ({int}, "whole numbers"),
    "u": ({int}, "whole numbers"),
    "b": ({bool}, "true or false"),
    "O": ({str, dict}, 'strings or {"b64": ...}'),
}
_NON_FINITE = {"nan": b"NaN", "inf": b"Infinity", "-inf": b"-Infinity"}
_WORTH_BLOCKS_BYTES = 1024

_read_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def parse_object(body: bytes) -> dict[str, Any]:
    """As TensorFlow Serving does, take bare `NaN` and `Infinity`, and ignore what follows."""
    try:
        value = orjson.loads(body)
    except orjson.JSONDecodeError:
        text = body.decode("utf-8-sig", "surrogateescape")
        try:
            value, _ = json.JSONDecoder().raw_decode(text.lstrip())
        except RecursionError:
            raise InvalidInput(f"the JSON is nested past the limit of {MAX_JSON_DEPTH}") from None
        except ValueError as error:
            raise InvalidInput(f"JSON Parse error: {error}") from None
    if not isinstance(value, dict):
        raise InvalidInput("the body must be a JSON object")
    return value


def parse_tensors(body: bytes, *names: str) -> dict[str, Any]:
    """`parse_object`, but the fields named, or their own fields, may each come as a `Block`."""
    if len(body) >= _WORTH_BLOCKS_BYTES:
        with suppress(ValueError, RecursionError):  # `parse_object` then reads it, or says why not
            return {
                name: _blocks(bytes(raw)) if name in names else orjson.loads(bytes(raw))
                for name, raw in _read_fields(body).items()
            }
    return parse_object(body)


def _blocks(text: bytes) -> Any:
    if not text.startswith(b"{"):
        return read_block(text) or orjson.loads(text)
    columns = {name: bytes(raw) for name, raw in _read_fields(text).items()}
    return {name: read_block(it) or orjson.loads(it) for name, it in columns.items()}


def flatten(value: Any) -> tuple[list[Any], list[int]]:
    """The elements of nested lists, and their shape."""
    if type(value) is Block:
        return value
    elements = [value]
    shape: list[int] = []
    while elements and type(elements[0]) is list:
        if set(map(type, elements)) != {list} or len(set(map(len, elements))) > 1:
            raise InvalidInput(f"its lists at depth {len(shape)} are not all of one length")
        shape.append(len(elements[0]))
        if len(shape) > MAX_RANK:
            raise InvalidInput(f"its lists are nested more than {MAX_RANK} deep")
        elements = list(chain.from_iterable(elements))
    return elements, shape


def to_vector(elements: list[Any], dtype: str) -> Array:
    kind = numpy_dtype(dtype)
    allowed, words = _ALLOWED[kind.kind]
    if not set(map(type, elements)) <= allowed:
        odd = next(element for element in elements if type(element) not in allowed)
        raise InvalidInput(f"it is {dtype} and takes {words}, not {_describe(odd)}")
    if dtype == STRING:
        string_count([len(elements)])
        return strings(map(to_bytes, elements))
    try:
        with np.errstate(over="ignore"):
            return np.fromiter(elements, kind, len(elements))
    except OverflowError:
        raise InvalidInput(f"it holds a number outside the range of {dtype}") from None


def is_bytes_object(value: Any) -> bool:
    return type(value) is dict and len(value) == 1 and type(value.get("b64")) is str


def to_bytes(value: Any) -> bytes:
    if not (isinstance(value, str) or is_bytes_object(value)):
        raise InvalidInput('an object stands for a string only as {"b64": "..."}')
    try:
        if isinstance(value, str):
            return value.encode(errors="surrogateescape")
        # Line breaks and missing padding are usual; any other stray character is damage.
        text = "".join(value["b64"].split()).rstrip("=")
        return base64.b64decode(text + "=" * (-len(text) % 4), altchars=b"-_", validate=True)
    except ValueError as error:
        raise InvalidInput(f"a string in it is not valid base64 or Unicode: {error}") from None


def from_tensor(tensor: Array, as_base64: bool = False) -> Any:
    """Something that orjson writes as nested lists, and that can be split into rows."""
    if tensor.dtype.hasobject:
        write: Any = _as_base64 if as_base64 else _as_text
    elif tensor.dtype.kind == "f" and not np.isfinite(tensor).all():
        write = _as_number  # orjson would write null
    else:
        return np.ascontiguousarray(tensor) if tensor.ndim else tensor[()]
    return np.fromiter(map(write, tensor.flat), object).reshape(tensor.shape).tolist()


def _as_base64(value: bytes) -> dict[str, str]:
    return {"b64": base64.b64encode(value).decode()}


def _as_text(value: bytes) -> orjson.Fragment:
    """The bytes as they are, with only JSON's escapes, whether or not they are UTF-8."""
    return orjson.Fragment(orjson.dumps(value.decode("latin-1")).decode().encode("latin-1"))


def _as_number(value: np.floating[Any]) -> Any:
    return value if np.isfinite(value) else orjson.Fragment(_NON_FINITE[str(value)])


def _describe(value: Any) -> str:
    kinds: dict[type, str] = {str: "a string", list: "a list", dict: "an object"}
    return kinds.get(type(value)) or json.dumps(value)[:40]
