"""The `zooserve.v1` calls that change a zoo's routing."""

import asyncio

from zoo_gateway.gateway import Gateway
from zoo_gateway.protocols.rpc import Context, Method, require_admin_caller
from zoo_store import steering
from zoo_store.zoo import BaseZoo
from zooserve.errors import FailedPrecondition
from zooserve.v1 import inference_pb2 as pb

SERVICE = pb.DESCRIPTOR.services_by_name["Steering"]


class SteeringService:
    """Each call returns once this gateway has acted on it."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._catalog = gateway.catalog
        self.methods = {"Promote": Method(self._promote), "RollBack": Method(self._roll_back)}

    async def _promote(self, request: pb.PromoteRequest, context: Context) -> pb.SteerResponse:
        zoo = self._zoo(context)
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

    async def _roll_back(self, request: pb.RollBackRequest, context: Context) -> pb.SteerResponse:
        zoo, records = self._zoo(context), self._catalog.reconciler.records(request.model)
        broken = {record.version.number for record in records if record.error}
        outcome = await asyncio.to_thread(steering.roll_back, zoo, request.model, broken)
        await self._catalog.reconciler.settle({request.model})
        return pb.SteerResponse(outcome=outcome)

    def _zoo(self, context: Context) -> BaseZoo:
        require_admin_caller(self._gateway.settings, context)
        if self._catalog.steward is None:
            raise FailedPrecondition("this server follows a model config, and not a zoo")
        return self._catalog.steward.zoo
