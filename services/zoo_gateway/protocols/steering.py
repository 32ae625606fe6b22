"""The `zooserve.v1` calls that change a zoo's routing."""

import asyncio
from operator import attrgetter

from zoo_gateway.access import Need
from zoo_gateway.gateway import Gateway
from zoo_gateway.protocols.rpc import Method
from zoo_store import steering
from zoo_store.zoo import BaseZoo
from zooserve.errors import FailedPrecondition
from zooserve.v1 import inference_pb2 as pb

SERVICE = pb.DESCRIPTOR.services_by_name["Steering"]


class SteeringService:
    """Each call returns once this gateway has acted on it."""

    def __init__(self, gateway: Gateway) -> None:
        self._catalog = gateway.catalog
        self.methods = {
            name: Method(handle, needs=Need.ADMIN, about=attrgetter("model"))
            for name, handle in (("Promote", self.promote), ("RollBack", self.roll_back))
        }

    async def promote(self, request: pb.PromoteRequest, _: object) -> pb.SteerResponse:
        zoo = self._zoo()
        promotion = steering.Promotion(
            canary=request.canary if request.HasField("canary") else None,
            shadow=request.shadow,
            label=request.label if request.HasField("label") else None,
            pin=request.pin,
            force=request.force,
        )
        model, number = request.model, request.version
        outcome = await asyncio.to_thread(steering.promote, zoo, model, number, promotion)
        await self._catalog.reconciler.settle({model})
        for record in self._catalog.records(model, number):
            if record.error:
                raise FailedPrecondition(f"{record.version} cannot serve: {record.error}")
        return pb.SteerResponse(outcome=outcome)

    async def roll_back(self, request: pb.RollBackRequest, _: object) -> pb.SteerResponse:
        zoo, records = self._zoo(), self._catalog.reconciler.records(request.model)
        broken = {record.version.number for record in records if record.error}
        outcome = await asyncio.to_thread(steering.roll_back, zoo, request.model, broken)
        await self._catalog.reconciler.settle({request.model})
        return pb.SteerResponse(outcome=outcome)

    def _zoo(self) -> BaseZoo:
        if self._catalog.steward is None:
            raise FailedPrecondition("this server follows a model config, and not a zoo")
        return self._catalog.steward.zoo
