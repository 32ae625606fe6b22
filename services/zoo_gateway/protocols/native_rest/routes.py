"""The JSON routes of `zooserve.v1`. Each hands its message to the gRPC service's own method."""

from collections.abc import Iterator

from zoo_gateway.access import Need
from zoo_gateway.gateway import Gateway
from zoo_gateway.protocols.http import Request, Response, Route, json_response
from zoo_gateway.protocols.json_tensors import parse_object
from zoo_gateway.protocols.native import NativeService
from zoo_gateway.protocols.native_rest.explaining import explain
from zoo_gateway.protocols.native_rest.messages import (
    read_message,
    read_prediction,
    write_message,
    write_prediction,
)
from zoo_gateway.protocols.native_rest.versions import every_version, training_report
from zoo_gateway.protocols.steering import SteeringService
from zooserve.v1 import inference_pb2 as pb

_MODELS = "/zoo/v1/models"
_MODEL = _MODELS + "/{model}"
_LIST = pb.ListModelsResponse.DESCRIPTOR.full_name
# Whoever made a version wrote its report, so it gets no scripts, no network and no origin.
_REPORT_HEADERS = (
    (
        b"content-security-policy",
        b"sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
)


class NativeRoutes:
    def __init__(self, gateway: Gateway) -> None:
        self._catalog = gateway.catalog
        self._inference = NativeService(gateway)
        self._steering = SteeringService(gateway)

    def __iter__(self) -> Iterator[Route]:
        for path, handle, summary, needs in (
            (_MODELS, self._list, "The versions that this server has seen", Need.ANY_KEY),
            (_MODEL, self._versions, "Every version of a model", Need.PREDICT),
        ):
            yield Route("GET", path, handle, summary, gives=_LIST, needs=needs)
        yield Route(
            "GET",
            _MODEL + "/versions/{version}/report",
            self._report,
            "A version's training report",
            gives="Html",
            needs=Need.ADMIN,
        )
        for verb, handle, summary, gives in (
            ("predict", self._predict, "Answer one input", "PredictResponse"),
            ("explain", self._explain, "Answer one input, and say how", "Explanation"),
        ):
            schemas = "zooserve.v1.PredictRequest", f"zooserve.v1.{gives}"
            yield Route("POST", f"{_MODEL}:{verb}", handle, summary, verb, *schemas, Need.PREDICT)
        for verb, handle, summary, takes in (
            ("promote", self._promote, "Make a version live, or try it", "PromoteRequest"),
            ("rollback", self._roll_back, "End a trial, or go back a version", "RollBackRequest"),
        ):
            schemas = f"zooserve.v1.{takes}", "zooserve.v1.SteerResponse"
            yield Route("POST", f"{_MODEL}:{verb}", handle, summary, "", *schemas, Need.ADMIN)

    async def _list(self, _: Request) -> Response:
        listed = await self._inference.list_models(pb.ListModelsRequest(), None)
        return json_response(write_message(listed))

    async def _versions(self, request: Request) -> Response:
        versions = await every_version(self._catalog, request.parameters["model"])
        return json_response(write_message(pb.ListModelsResponse(models=versions)))

    async def _report(self, request: Request) -> Response:
        given = request.parameters
        html = await training_report(self._catalog, given["model"], int(given["version"]))
        return Response(html, 200, b"text/html; charset=utf-8", _REPORT_HEADERS)

    async def _predict(self, request: Request) -> Response:
        response = await self._inference.predict(self._prediction(request), None)
        return json_response(write_prediction(response))

    async def _explain(self, request: Request) -> Response:
        found = await explain(self._inference, self._catalog, self._prediction(request))
        return json_response(write_message(found) | {"response": write_prediction(found.response)})

    async def _promote(self, request: Request) -> Response:
        body, model = parse_object(request.body), request.parameters["model"]
        asked = read_message(body, pb.PromoteRequest(), model)
        return json_response(write_message(await self._steering.promote(asked, None)))

    async def _roll_back(self, request: Request) -> Response:
        body, model = parse_object(request.body or b"{}"), request.parameters["model"]
        asked = read_message(body, pb.RollBackRequest(), model)
        return json_response(write_message(await self._steering.roll_back(asked, None)))

    def _prediction(self, request: Request) -> pb.PredictRequest:
        body = parse_object(request.body)
        return read_prediction(body, request.parameters["model"], self._catalog)
