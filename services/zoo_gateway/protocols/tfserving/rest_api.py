"""TensorFlow Serving's REST routes."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from google.protobuf.json_format import MessageToDict

from zoo_gateway.access import Need
from zoo_gateway.catalog import Catalog
from zoo_gateway.loaded import LoadedVersion
from zoo_gateway.protocols.http import Request, Response, Route, json_response
from zoo_gateway.protocols.json_tensors import from_tensor, parse_object, parse_tensors
from zoo_gateway.protocols.provenance import as_headers, provenance_headers, site_of
from zoo_gateway.protocols.tfserving import inference, json_forms, status
from zooserve.descriptors import POOL, Message
from zooserve.errors import InvalidInput
from zooserve.tensors import NOTES
from zooserve.tfserving import messages

MODEL_PATHS = tuple(
    "/v1/models/{model}" + choice for choice in ("", "/versions/{version}", "/labels/{label}")
)


def find_version(catalog: Catalog, request: Request) -> LoadedVersion:
    given = request.parameters
    choice = int(given["version"]) if "version" in given else given.get("label")
    return catalog.find(given["model"], choice)


class TfServingRoutes:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def __iter__(self) -> Iterator[Route]:
        route = functools.partial(Route, needs=Need.PREDICT)
        for path in MODEL_PATHS:
            yield route("GET", path, self._status, "The state of each version", gives="Status")
            yield route("GET", f"{path}/metadata", self._metadata, "The signatures", gives="Object")
            for verb, handle, summary, takes, gives in (
                ("predict", self._predict, "Run a signature", "PredictRequest", "PredictResponse"),
                ("classify", self._classify, "Classify examples", "Examples", "Results"),
                ("regress", self._regress, "Predict a value per example", "Examples", "Results"),
            ):
                yield route("POST", f"{path}:{verb}", handle, summary, verb, takes, gives)

    async def _status(self, request: Request) -> Response:
        given = request.parameters
        number = int(given["version"]) if "version" in given else None
        return json_response(_as_dict(status.model_status(self._catalog, given["model"], number)))

    async def _metadata(self, request: Request) -> Response:
        reply = _as_dict(status.model_metadata(find_version(self._catalog, request)))
        del reply["metadata"][status.SIGNATURE_FIELD]["@type"]
        return json_response(reply)

    async def _predict(self, request: Request) -> Response:
        body = parse_tensors(request.body, "instances", "inputs")
        loaded = find_version(self._catalog, request)
        endpoint = inference.predict_endpoint(loaded, _signature_name(body))
        if ("instances" in body) == ("inputs" in body):
            raise InvalidInput("the body needs exactly one of 'instances' and 'inputs'")
        if by_row := "instances" in body:
            inputs = json_forms.read_rows(body.pop("instances"), endpoint)
        else:
            inputs = json_forms.read_columns(body.pop("inputs"), endpoint)
        reply = await endpoint.predict(inputs)
        notes = endpoint.notes(reply)
        if by_row:
            answer = {"predictions": json_forms.write_rows(reply.outputs)}
        else:
            answer = {"outputs": json_forms.write_columns(reply.outputs)}
        if notes:
            answer[NOTES] = notes
        return json_response(answer, headers=provenance_headers(reply))

    async def _classify(self, request: Request) -> Response:
        asked = _examples_request(request, messages.ClassificationRequest())
        loaded = find_version(self._catalog, request)
        response = await inference.classify(loaded, asked)
        results = [
            [[entry.label, from_tensor(np.array(entry.score, "float32"))] for entry in row.classes]
            for row in response.result.classifications
        ]
        return json_response({"results": results}, headers=as_headers(site_of(loaded)))

    async def _regress(self, request: Request) -> Response:
        asked = _examples_request(request, messages.RegressionRequest())
        loaded = find_version(self._catalog, request)
        response = await inference.regress(loaded, asked)
        values = np.array([entry.value for entry in response.result.regressions], "float32")
        return json_response({"results": from_tensor(values)}, headers=as_headers(site_of(loaded)))


def _signature_name(body: dict[str, Any]) -> str:
    name = body.get("signature_name", "")
    if not isinstance(name, str):
        raise InvalidInput("'signature_name' must be a string")
    return name.encode(errors="replace").decode()


def _examples_request(request: Request, message: Message) -> Message:
    body = parse_object(request.body)
    message.model_spec.signature_name = _signature_name(body)
    json_forms.read_examples(body, message.input)
    return message


def _as_dict(message: Message) -> dict[str, Any]:
    return MessageToDict(
        message,
        always_print_fields_with_no_presence=True,
        preserving_proto_field_name=True,
        descriptor_pool=POOL,
    )
