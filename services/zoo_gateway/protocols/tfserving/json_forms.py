"""The JSON forms of TensorFlow Serving's REST API: rows, columns and examples."""

from typing import Any

from zoo_gateway import validation
from zoo_gateway.answerer import Answerer
from zoo_gateway.protocols import json_tensors
from zoo_gateway.protocols.json_blocks import Block
from zooserve.buffers import blame
from zooserve.descriptors import Message
from zooserve.errors import InvalidInput, Unimplemented, ZooserveError
from zooserve.tensors import RAW_SIGNATURE, STRING, Array, Signature, Tensors, dtype_name

_NO_JSON_FORM = {"float16", "bfloat16", "uint16", "complex64", "complex128"}


def read_rows(instances: Any, endpoint: Answerer) -> Tensors:
    if type(instances) not in (list, Block) or not instances:
        raise InvalidInput("'instances' must be a list with at least one item")
    if endpoint.signature.inputs and type(instances) is list and _is_named(instances[0]):
        names = instances[0].keys()
        validation.check_names(endpoint.signature, names)
        if not all(type(item) is dict and item.keys() == names for item in instances):
            raise InvalidInput("every item of 'instances' must be an object with the same keys")
        columns = {name: [item[name] for item in instances] for name in names}
    else:
        columns = {_sole_input(endpoint.signature): instances}
    return {name: _tensor(name, it, endpoint, InvalidInput) for name, it in columns.items()}


def read_columns(inputs: Any, endpoint: Answerer) -> Tensors:
    signature = endpoint.signature
    if not (signature.inputs and _is_named(inputs)):
        inputs = {_sole_input(signature): inputs}
    if signature.inputs.keys() - inputs.keys() - set(signature.optional):
        validation.check_names(signature, inputs.keys())
    return {
        name: _tensor(name, inputs[name], endpoint, Unimplemented)
        for name in signature.inputs
        if name in inputs
    }


def write_rows(outputs: Tensors) -> Any:
    if len(lengths := {tensor.shape[:1] for tensor in outputs.values()}) != 1 or () in lengths:
        raise InvalidInput(
            "the outputs do not share a first dimension, so they cannot be written as rows; "
            "send 'inputs' in place of 'instances'"
        )
    columns = write_columns(outputs)
    if len(outputs) == 1:
        return columns
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def write_columns(outputs: Tensors) -> Any:
    columns = {}
    for name, tensor in outputs.items():
        if (dtype := dtype_name(tensor.dtype)) in _NO_JSON_FORM:
            raise InvalidInput(f"output {name!r} is {dtype}, which has no JSON form; use gRPC")
        columns[name] = json_tensors.from_tensor(tensor, as_base64=name.endswith("_bytes"))
    return columns if len(columns) != 1 else next(iter(columns.values()))


def read_examples(body: dict[str, Any], given: Message) -> None:
    """Fill the `Input` of a classify or regress request."""
    examples = body.get("examples")
    if type(examples) is not list or not examples:
        raise InvalidInput("'examples' must be a list with at least one object")
    validation.check_row_count(len(examples))
    target = given.example_list_with_context
    _read_example(body.get("context", {}), target.context)
    for example in examples:
        _read_example(example, target.examples.add())


def _read_example(features: Any, example: Message) -> None:
    if type(features) is not dict:
        raise InvalidInput("an example, or the context, must be an object")
    for name, value in features.items():
        values = value if type(value) is list else [value]
        kinds = {bytes if type(it) in (str, dict) else type(it) for it in values}
        try:
            feature = example.features.feature[name]
            if kinds == {float}:
                feature.float_list.value.extend(values)
            elif kinds == {bytes}:
                feature.bytes_list.value.extend(map(json_tensors.to_bytes, values))
            elif kinds and kinds <= {int, bool}:
                feature.int64_list.value.extend(map(int, values))
            elif kinds:  # an empty list has no kind, and so suits a feature of any
                raise InvalidInput("it must be one value, or a flat list of values of one kind")
        except (InvalidInput, ValueError) as error:
            raise InvalidInput(f"feature {name!r}: {error}") from None


def _is_named(value: Any) -> bool:
    return type(value) is dict and not json_tensors.is_bytes_object(value)


def _sole_input(signature: Signature) -> str:
    if len(signature.inputs) != 1:
        raise InvalidInput(
            "a bare value suits only a signature with one input, and this one takes: "
            + validation.list_names(signature.inputs)
        )
    return next(iter(signature.inputs))


def _tensor(name: str, value: Any, endpoint: Answerer, unsupported: type[ZooserveError]) -> Array:
    dtype = endpoint.signature.inputs[name].dtype
    if dtype in _NO_JSON_FORM:
        raise unsupported(f"input {name!r} is {dtype}, which has no JSON form; use gRPC")
    try:
        elements, shape = json_tensors.flatten(value)
        if endpoint.name == RAW_SIGNATURE and dtype != STRING and str in map(type, elements):
            # A table's column of numbers may hold gaps and text, which its pipeline reads.
            elements, dtype = (
                [repr(it) if type(it) in (int, float) else it for it in elements],
                STRING,
            )
        return json_tensors.to_vector(elements, dtype).reshape(shape)
    except InvalidInput as error:
        raise blame(name, error) from None
