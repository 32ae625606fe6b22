"""The `/v2` routes, with Triton's binary tensors."""

import functools
from collections.abc import Iterator
from typing import Annotated, Any

import msgspec

from zoo_gateway.access import Need
from zoo_gateway.protocols import json_tensors
from zoo_gateway.protocols.http import Request, Response, Route, json_response
from zoo_gateway.protocols.oip.core import OpenInference
from zoo_gateway.protocols.provenance import provenance_headers
from zooserve.buffers import blame, shaped
from zooserve.errors import InvalidInput
from zooserve.open_inference import datatype_of, decode_raw, dtype_of, encode_raw
from zooserve.tensors import Array, dtype_name

_JSON_LENGTH = b"inference-header-content-length"
_PREAMBLE_BYTES = 1024
_BINARY_ONLY = ("FP16", "BF16")


class _Parameters(msgspec.Struct, frozen=True):
    """Those that we act on, of a request, an input or an output."""

    binary_data_size: Annotated[int, msgspec.Meta(ge=0)] | None = None
    binary_data: bool | None = None
    binary_data_output: bool = False
    classification: int = 0


class _Input(msgspec.Struct):
    name: str
    shape: list[int]
    datatype: str
    data: Any = None
    parameters: _Parameters = _Parameters()


class _Output(msgspec.Struct):
    name: str
    parameters: _Parameters = _Parameters()


class _Infer(msgspec.Struct):
    inputs: list[_Input]
    outputs: list[_Output] | None = None
    id: str | None = None
    parameters: _Parameters = _Parameters()


class OpenInferenceRoutes:
    def __init__(self, core: OpenInference) -> None:
        self._core = core

    def __iter__(self) -> Iterator[Route]:
        of_server = functools.partial(Route, needs=Need.ANY_KEY)
        of_model = functools.partial(Route, needs=Need.PREDICT)
        yield of_server("GET", "/v2", self._server, "The server's metadata", gives="Object")
        yield of_server("GET", "/v2/health/live", self._live, "Liveness", gives="Object")
        yield of_server("GET", "/v2/health/ready", self._ready, "Readiness", gives="Object")
        for path in ("/v2/models/{model}", "/v2/models/{model}/versions/{choice}"):
            yield of_model("GET", path, self._metadata, "A model's tensors", gives="ModelMetadata")
            yield of_model("GET", f"{path}/ready", self._model_ready, "Readiness", gives="Object")
            schemas = ("InferRequest", "InferResponse")
            yield of_model("POST", f"{path}/infer", self._infer, "Run a model", "infer", *schemas)
        schemas = ("IndexRequest", "Index")
        yield of_server("POST", "/v2/repository/index", self._index, "Every version", "", *schemas)
        for verb in ("load", "unload"):
            path = "/v2/repository/models/{model}/" + verb
            summary = "Refused: models follow their folders"
            yield Route("POST", path, self._control, summary, needs=Need.ADMIN)

    async def _server(self, _: Request) -> Response:
        return json_response(self._core.server_metadata())

    async def _live(self, _: Request) -> Response:
        return json_response({"live": True})

    async def _ready(self, _: Request) -> Response:
        ready = self._core.catalog.ready
        return json_response({"ready": ready}, 200 if ready else 400)

    async def _model_ready(self, request: Request) -> Response:
        model, version = _named(request)
        ready = self._core.model_is_ready(model, version)
        return json_response({"name": model, "ready": ready}, 200 if ready else 400)

    async def _metadata(self, request: Request) -> Response:
        return json_response(self._core.model_metadata(*_named(request)))

    async def _index(self, request: Request) -> Response:
        asked = json_tensors.parse_object(request.body or b"{}")
        return json_response(self._core.index(bool(asked.get("ready"))))

    async def _control(self, _: Request) -> Response:
        raise self._core.refuse_control()

    async def _infer(self, request: Request) -> Response:
        asked, binary = _split(request)
        listed = {output.name: output.parameters for output in asked.outputs or ()}
        wanted = [(it.name, it.parameters.classification) for it in asked.outputs or ()]
        model, version = _named(request)
        outputs, cache, answerer = reply = await self._core.infer(
            model, version, _decode_inputs(asked.inputs, binary), wanted
        )
        described, blobs = [], []
        for name, tensor in outputs.items():
            datatype = datatype_of(dtype_name(tensor.dtype))
            entry: dict[str, Any] = {"name": name, "datatype": datatype, "shape": tensor.shape}
            as_binary = listed[name].binary_data if name in listed else None
            if asked.parameters.binary_data_output if as_binary is None else as_binary:
                blobs.append(encode_raw(tensor))
                entry["parameters"] = {"binary_data_size": len(blobs[-1])}
            elif datatype in _BINARY_ONLY:
                raise InvalidInput(f"output {name!r} is {datatype}; ask for it as binary_data")
            else:
                entry["data"] = json_tensors.from_tensor(tensor.ravel())
            described.append(entry)
        answer = {
            "model_name": model,
            "model_version": str(answerer.version),
            "parameters": {"cache": cache}
            | ({"answered_by": answerer.site} if answerer.site else {}),
        }
        echoed = {} if asked.id is None else {"id": asked.id.encode(errors="replace").decode()}
        headers = provenance_headers(reply)
        response = json_response({**answer, **echoed, "outputs": described}, headers=headers)
        if not blobs:
            return response
        headers = [*headers, (_JSON_LENGTH, b"%d" % len(response.body))]
        body = b"".join([response.body, *blobs])
        return Response(body, 200, b"application/octet-stream", headers)


def _named(request: Request) -> tuple[str, str]:
    return request.parameters["model"], request.parameters.get("choice", "")


def _split(request: Request) -> tuple[_Infer, memoryview]:
    """The JSON part of the body, and the raw tensors that follow it."""
    body = request.body
    declared = request.headers.get(_JSON_LENGTH, b"%d" % len(body))
    if not declared.isdigit() or len(declared) > 18 or (length := int(declared)) > len(body):
        raise InvalidInput("Inference-Header-Content-Length must be a length within the body")
    is_preamble = length < len(body) and length <= _PREAMBLE_BYTES
    return (_parse_preamble if is_preamble else _parse)(body[:length]), memoryview(body)[length:]


def _parse(text: bytes) -> _Infer:
    try:
        return msgspec.convert(json_tensors.parse_object(text), _Infer)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InvalidInput(f"not an inference request: {error}") from None


# Before binary tensors, a client sends the same few bytes every time.
_parse_preamble = functools.lru_cache(256)(_parse)


def _decode_inputs(inputs: list[_Input], binary: memoryview) -> list[tuple[str, Array]]:
    decoded = []
    for given in inputs:
        size = given.parameters.binary_data_size
        try:
            dtype = dtype_of(given.datatype)
            if size is not None:
                if size > len(binary):
                    raise InvalidInput(f"its binary_data_size is {size}, of {len(binary)} left")
                tensor, binary = decode_raw(dtype, given.shape, binary[:size]), binary[size:]
            elif given.data is None or given.datatype in _BINARY_ONLY:
                raise InvalidInput("it needs binary_data_size or, unless FP16 or BF16, data")
            else:
                elements, _ = json_tensors.flatten(given.data)
                tensor = shaped(json_tensors.to_vector(elements, dtype), given.shape)
        except InvalidInput as error:
            raise blame(given.name, error) from None
        decoded.append((given.name, tensor))
    if binary:
        raise InvalidInput(f"{len(binary)} bytes follow the last input")
    return decoded
