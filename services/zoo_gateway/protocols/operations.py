"""The routes for supervisors and monitoring."""

from collections.abc import Iterator

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from zoo_gateway.access import Need
from zoo_gateway.gateway import Gateway
from zoo_gateway.protocols.http import Request, Response, Route, json_response


class OperationsRoutes:
    def __init__(self, gateway: Gateway, metrics_path: str | None) -> None:
        self._gateway = gateway
        self._metrics_path = metrics_path

    def __iter__(self) -> Iterator[Route]:
        for path, handle, summary in (
            ("/healthz", self._live, "200 while the process runs"),
            ("/readyz", self._ready, "200 when serving, else 503"),
        ):
            yield Route("GET", path, handle, summary, gives="Object", needs=Need.NOTHING)
        if path := self._metrics_path or "":
            yield Route("GET", path, self._metrics, "Metrics for Prometheus", needs=Need.PREDICT)

    async def _live(self, _: Request) -> Response:
        return json_response({"live": True})

    async def _ready(self, _: Request) -> Response:
        ready = self._gateway.catalog.ready
        return json_response({"ready": ready}, 200 if ready else 503)

    async def _metrics(self, _: Request) -> Response:
        return Response(self._gateway.metrics.render(), 200, CONTENT_TYPE_PLAIN_0_0_4.encode())
