"""The request core: what happens to a call between any protocol and any backend."""

import asyncio
import sys
from collections.abc import Awaitable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter
from typing import NamedTuple

from zoo_gateway import validation
from zoo_gateway.admission import Admission
from zoo_gateway.answerer import NOT_CACHED, Answerer, Reply
from zoo_gateway.batcher import Batcher
from zoo_gateway.cache.keys import KeyMaker
from zoo_gateway.cache.lookups import Lookups
from zoo_gateway.cache.tiered import MEMORY, MISS, Cache
from zoo_gateway.joining import Form, content_bytes, form_of, string_bytes
from zoo_gateway.metrics.meters import VersionMeter
from zoo_gateway.recent import RecentCalls
from zoo_runtime.servable import Servable
from zoo_workers.backend import Call
from zooserve.errors import ZooserveError
from zooserve.tensors import Signature, Tensors

_REMEMBERED_PLANS = 256


class Plan(NamedTuple):
    """What is known of every call with the same names, dtypes and shapes, once one has passed."""

    outputs: tuple[str, ...]
    form: Form
    # What it keeps in memory while it waits, besides its strings.
    held_bytes: int
    has_strings: bool


class Endpoint:
    """One signature of one loaded version: an `Answerer`.

    Until `start_serving`, its calls are the gateway's own, and not bounded, cached or counted.
    """

    def __init__(self, servable: Servable, name: str, batcher: Batcher) -> None:
        served = servable.manifest.signatures[name]
        self.model = servable.version.model
        self.version = servable.version.number
        self.name = name
        self.signature: Signature = served.signature
        self.pure = not served.traits.not_cached
        self.labels = servable.manifest.interface.labels
        self.site = ""
        self.calls_in_flight = 0
        self.recent = RecentCalls()
        self._servable = servable
        self._runs = name
        self._batcher = batcher
        self._batchable = not served.traits.not_batched
        self._plans: dict[Hashable, Plan] = {}
        self._admission = Admission(self.model, sys.maxsize, sys.maxsize)
        self._meter = VersionMeter()
        self._lookups: Lookups | None = None

    def start_serving(self, admission: Admission, meter: VersionMeter, cache: Cache | None) -> None:
        self.recent.inputs.clear()
        self._admission = admission
        self._meter = self._batcher.meter = meter
        if cache and self.pure:
            keys = KeyMaker(self._servable, self.name, self._runs)
            self._lookups = Lookups(cache, keys, self._cost, meter)

    def stop_serving(self) -> None:
        self._lookups = None

    @property
    def cache_tiers(self) -> list[str]:
        return self._lookups.tiers if self._lookups else []

    async def predict(self, inputs: Tensors, wanted: Sequence[str] = ()) -> Reply:
        start = perf_counter()
        layout = (*wanted, *[(name, it.dtype, it.shape) for name, it in inputs.items()])
        plan = self._plans.get(layout) or self._plan(layout, inputs, tuple(wanted))
        lookups = self._lookups
        key = lookups and lookups.key(inputs, plan.outputs, start)
        if lookups and key and (outputs := lookups.recall(key, start)) is not None:
            source = MEMORY
        else:
            size = plan.held_bytes + (string_bytes(inputs) if plan.has_strings else 0)
            admission, source = self._admission, ""
            self.calls_in_flight += 1
            try:
                if admission.must_wait(size):
                    await admission.enter_in_turn(size)
                else:
                    admission.enter(size)
            except BaseException:
                self.calls_in_flight -= 1
                raise
            try:
                if lookups and key:
                    outputs, source = await lookups.fetch(
                        key, start, lambda: self._compute(inputs, plan)
                    )
                else:
                    outputs = await self._compute(inputs, plan)
                    source = MISS if lookups else NOT_CACHED
            except BaseException as fault:
                self._note_failure(fault)
                raise
            finally:
                self.calls_in_flight -= 1
                admission.leave(size, bool(source))
        if self.pure:
            self.recent.offer(inputs)
        self._meter.answered.add(perf_counter() - start)
        return Reply(self._select(outputs, plan.outputs) if wanted else outputs, source, self)

    async def predict_with(self, others: Sequence[Answerer], inputs: Tensors) -> Tensors:
        """Run once with other signatures of the version, and return outputs by qualified name."""
        self._check(inputs)
        call = Call(self.name, inputs, alongside=tuple(other.name for other in others))
        with self._in_queue(content_bytes(inputs)):
            return await self._batcher.submit(call, form_of(call, joinable=False))

    def notes(self, reply: Reply) -> list[str]:
        return []

    @contextmanager
    def _in_queue(self, size: int) -> Iterator[None]:
        """For work other than `predict`, which cannot spare a context manager's microsecond."""
        self._admission.enter(size)
        self.calls_in_flight += 1
        try:
            yield
        except BaseException as fault:
            self._note_failure(fault)
            raise
        finally:
            self.calls_in_flight -= 1
            self._admission.leave(size, answered=False)

    def _plan(self, layout: Hashable, inputs: Tensors, wanted: tuple[str, ...]) -> Plan:
        joinable = self._check(inputs) and self._batchable
        validation.check_outputs(self.signature, wanted)
        form = form_of(Call(self.name, inputs, wanted), joinable)
        plan = Plan(
            wanted,
            form,
            form.size + self._prepared_bytes(inputs),
            any(tensor.dtype.hasobject for tensor in inputs.values()),
        )
        if len(self._plans) >= _REMEMBERED_PLANS:
            self._plans.clear()
        self._plans[layout] = plan
        return plan

    def _note_failure(self, fault: BaseException) -> None:
        if isinstance(fault, ZooserveError):
            self._meter.failed[fault.status] += 1
        elif isinstance(fault, asyncio.CancelledError):
            self._batcher.note_abandoned()

    def _check(self, inputs: Tensors) -> bool:
        """Whether the inputs are rows."""
        strict_shapes = self._servable.manifest.task is not None
        return validation.check_tensors(self.signature, inputs, strict_shapes)

    def _compute(self, inputs: Tensors, plan: Plan) -> Awaitable[Tensors]:
        return self._batcher.submit(Call(self.name, inputs, plan.outputs), plan.form)

    def _prepared_bytes(self, inputs: Tensors) -> int:
        return 0

    def _cost(self) -> float:
        return self._batcher.per_call.seconds

    def _select(self, outputs: Tensors, wanted: tuple[str, ...]) -> Tensors:
        return {name: outputs[name] for name in wanted}
