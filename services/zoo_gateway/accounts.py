"""Accounts for how each call ended, in the metrics and the log, alike for every protocol."""

from collections.abc import Callable
from time import perf_counter
from typing import Generic, TypeVar

from zoo_gateway.call_log import public_error, request_id
from zoo_gateway.deadlines import seconds_left
from zoo_gateway.gateway import Gateway
from zoo_gateway.metrics.meters import CallMeter
from zooserve.errors import DeadlineExceeded, ZooserveError

Source = TypeVar("Source")


class Account(Generic[Source]):
    """One method of one protocol. `read_id` finds the caller's request id, which few calls need.

    A call begins at `start`, by `perf_counter`. One with no `model` is logged but not counted.
    """

    def __init__(
        self,
        gateway: Gateway,
        api: str,
        entry: str,
        read_id: Callable[[Source], str | bytes | None],
    ) -> None:
        self._gateway = gateway
        self._log = gateway.log
        self._api = api
        self._entry = entry
        self._read_id = read_id
        self._meters: dict[str, CallMeter] = {}

    def answered(self, model: str | None, start: float, source: Source) -> None:
        seconds = perf_counter() - start
        if model is not None:
            (self._meters.get(model) or self._meter(model)).answered.add(seconds)
        if self._log.every_call:
            call_id = request_id(self._read_id(source))
            self._log.write(call_id, model or "", self._api, self._entry, "OK", seconds)

    def failed(
        self, fault: Exception, model: str | None, start: float, source: Source
    ) -> tuple[ZooserveError, str]:
        """What to tell the caller, and the request id under which the log has it."""
        call_id = request_id(self._read_id(source))
        error = public_error(fault, call_id)
        self._count_failure(error.status, model, start, call_id)
        return error, call_id

    def abandoned(self, model: str | None, start: float, source: Source) -> None:
        is_late = (left := seconds_left()) is not None and left <= 0
        status = DeadlineExceeded.status if is_late else "CANCELLED"
        self._count_failure(status, model, start, request_id(self._read_id(source)))

    def _count_failure(self, status: str, model: str | None, start: float, call_id: str) -> None:
        # Any other name is the client's own text, which may become neither a label nor a log line.
        is_known = model in self._meters or model in self._gateway.catalog.reconciler.desired
        name = model if model and is_known else ""
        if model is not None:
            self._meter(name).failed[status] += 1
        self._log.write(call_id, name, self._api, self._entry, status, perf_counter() - start)

    def _meter(self, model: str) -> CallMeter:
        meter = self._meters[model] = self._gateway.metrics.calls[model, self._api, self._entry]
        return meter
