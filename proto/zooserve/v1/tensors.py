"""Tensors and signatures to and from their `zooserve.v1` messages."""

from collections.abc import Mapping

from google.protobuf.internal.containers import MessageMap

from zooserve.buffers import blame, check_named, from_bytes, from_strings
from zooserve.errors import InvalidInput
from zooserve.tensors import DTYPES, STRING, Array, Signature, Tensors, TensorSpec, dtype_name
from zooserve.v1 import inference_pb2 as pb


def encode_tensors(tensors: Tensors, messages: "MessageMap[str, pb.Tensor]") -> None:
    for name, tensor in tensors.items():
        message = messages[name]
        message.dtype = dtype = dtype_name(tensor.dtype)
        message.shape.extend(tensor.shape)
        if dtype == STRING:
            message.strings.extend(tensor.ravel().tolist())
        else:
            message.content = tensor.tobytes()


def decode_tensors(messages: Mapping[str, pb.Tensor]) -> Tensors:
    check_named(messages, "inputs")
    tensors = {}
    for name in messages:
        try:
            tensors[name] = _decode(messages[name])
        except InvalidInput as error:
            raise blame(name, error) from None
    return tensors


def _decode(message: pb.Tensor) -> Array:
    dtype = message.dtype
    if dtype not in DTYPES:
        raise InvalidInput(f"there is no dtype {dtype!r}; the dtypes are: {', '.join(DTYPES)}")
    if dtype == STRING:
        return from_strings(message.shape[:], message.strings)
    return from_bytes(dtype, message.shape[:], message.content)


def encode_specs(specs: Mapping[str, TensorSpec]) -> dict[str, pb.TensorInfo]:
    return {
        name: pb.TensorInfo(dtype=spec.dtype, shape=spec.shape, any_rank=spec.shape is None)
        for name, spec in specs.items()
    }


def decode_signature(info: pb.SignatureInfo) -> Signature:
    inputs, outputs = (
        {
            name: TensorSpec(tensor.dtype, None if tensor.any_rank else tuple(tensor.shape))
            for name, tensor in sorted(side.items())
        }
        for side in (info.inputs, info.outputs)
    )
    return Signature(inputs, outputs)
