"""`inference.GRPCInferenceService`."""

from operator import attrgetter
from typing import Any

import numpy as np

from zoo_gateway.access import Need
from zoo_gateway.protocols.oip.core import OpenInference
from zoo_gateway.protocols.provenance import send_provenance
from zoo_gateway.protocols.rpc import Handle, Method
from zoo_gateway.transport import Rpc
from zooserve.buffers import blame, check_named, from_strings, shaped
from zooserve.descriptors import POOL, Message, message_class
from zooserve.errors import InvalidInput, ZooserveError
from zooserve.open_inference import datatype_of, decode_raw, dtype_of, encode_raw
from zooserve.tensors import STRING, Array, dtype_name

SERVICE = POOL.FindServiceByName("inference.GRPCInferenceService")

_InferResponse = message_class("inference.ModelInferResponse")
_StreamResponse = message_class("inference.ModelStreamInferResponse")
_CONTENTS = {
    "bool": "bool_contents",
    **dict.fromkeys(("int8", "int16", "int32"), "int_contents"),
    **dict.fromkeys(("uint8", "uint16", "uint32"), "uint_contents"),
    "int64": "int64_contents",
    "uint64": "uint64_contents",
    "float32": "fp32_contents",
    "float64": "fp64_contents",
}


class OpenInferenceService:
    def __init__(self, core: OpenInference) -> None:
        self._core = core
        # The fields of each response, for the calls that need not wait for anything.
        of_server = {
            "ServerLive": lambda _: {"live": True},
            "ServerReady": lambda _: {"ready": core.catalog.ready},
            "ServerMetadata": lambda _: core.server_metadata(),
            "RepositoryIndex": lambda it: {"models": core.index(it.ready)},
        }
        of_model = {
            "ModelReady": lambda it: {"ready": core.model_is_ready(it.name, it.version)},
            "ModelMetadata": lambda it: core.model_metadata(it.name, it.version),
        }
        self.methods = {
            **{
                name: Method(_lookup(name, fields), needs=Need.ANY_KEY)
                for name, fields in of_server.items()
            },
            **{
                name: Method(_lookup(name, fields), needs=Need.PREDICT, about=attrgetter("name"))
                for name, fields in of_model.items()
            },
            "ModelInfer": Method(self._infer, _model, needs=Need.PREDICT),
            "ModelStreamInfer": Method(self._stream_infer, _model, _stream_failure, Need.PREDICT),
            "RepositoryModelLoad": Method(self._control, needs=Need.ADMIN, about=_model),
            "RepositoryModelUnload": Method(self._control, needs=Need.ADMIN, about=_model),
        }

    async def _infer(self, request: Message, rpc: Rpc | None) -> Message:
        """A stream has one set of trailers for all its answers, so it gives no `rpc`."""
        check_named(request.inputs, "inputs")
        check_named(request.outputs, "outputs")
        wanted = [(it.name, it.parameters["classification"].int64_param) for it in request.outputs]
        outputs, cache, answerer = reply = await self._core.infer(
            request.model_name, request.model_version, _decode_inputs(request), wanted
        )
        response = _InferResponse(
            model_name=request.model_name, model_version=str(answerer.version), id=request.id
        )
        response.parameters["cache"].string_param = cache
        if answerer.site:
            response.parameters["answered_by"].string_param = answerer.site
            if rpc:
                send_provenance(reply, rpc)
        for name, tensor in outputs.items():
            datatype = datatype_of(dtype_name(tensor.dtype))
            response.outputs.add(name=name, datatype=datatype, shape=tensor.shape)
            response.raw_output_contents.append(encode_raw(tensor))
        return response

    async def _stream_infer(self, request: Message, _: Rpc) -> Message:
        return _StreamResponse(infer_response=await self._infer(request, None))

    async def _control(self, request: Message, _: Rpc) -> Message:
        raise self._core.refuse_control()


def _lookup(method: str, fields: Any) -> Handle:
    response_class = message_class(f"inference.{method}Response")

    async def handle(request: Message, _: Rpc) -> Message:
        return response_class(**fields(request))

    return handle


def _decode_inputs(request: Message) -> list[tuple[str, Array]]:
    raw = request.raw_input_contents
    if raw and len(raw) != len(request.inputs):
        raise InvalidInput(f"{len(request.inputs)} inputs have {len(raw)} raw_input_contents")
    inputs = []
    for place, given in enumerate(request.inputs):
        try:
            inputs.append((given.name, _decode(given, raw[place] if raw else None)))
        except InvalidInput as error:
            raise blame(given.name, error) from None
    return inputs


def _decode(given: Message, raw: bytes | None) -> Array:
    dtype, shape = dtype_of(given.datatype), given.shape[:]
    if raw is not None:
        if given.contents.ByteSize():
            raise InvalidInput("it has both contents and raw_input_contents")
        return decode_raw(dtype, shape, raw)
    if dtype == STRING:
        return from_strings(shape, given.contents.bytes_contents)
    if dtype not in _CONTENTS:
        raise InvalidInput(f"{given.datatype} can be sent only in raw_input_contents")
    values = np.array(getattr(given.contents, _CONTENTS[dtype]))
    narrowed = values.astype(dtype, copy=False)
    if narrowed is not values and not np.array_equal(narrowed, values):
        raise InvalidInput(f"it holds a number outside the range of {given.datatype}")
    return shaped(narrowed, shape)


def _model(request: Message) -> str:
    name: str = request.model_name
    return name


def _stream_failure(request: Message, error: ZooserveError) -> Message:
    return _StreamResponse(error_message=str(error), infer_response={"id": request.id})
