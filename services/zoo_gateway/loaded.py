"""A version that is ready to take calls."""

import asyncio
import copy
from collections.abc import Mapping, Set
from contextlib import AsyncExitStack
from typing import Self

from zoo_gateway.answerer import Answerer
from zoo_gateway.endpoint import Endpoint
from zoo_gateway.validation import list_names
from zoo_runtime.engines import qualify
from zoo_runtime.servable import Servable
from zooserve.descriptors import Message
from zooserve.errors import FailedPrecondition
from zooserve.tensors import DEFAULT_SIGNATURE, RAW_SIGNATURE, Tensors

_DRAIN_SECONDS = 30
_DRAIN_POLL_SECONDS = 0.02


class LoadedVersion:
    """`definitions` holds TensorFlow's `SignatureDef` for each signature."""

    def __init__(
        self,
        servable: Servable,
        endpoints: dict[str, Endpoint],
        definitions: dict[str, Message],
        checks_method_names: bool,
    ) -> None:
        self.servable = servable
        self.own_endpoints = endpoints
        # What callers reach: its own endpoints, or whatever stands in front of them.
        self.endpoints: Mapping[str, Answerer] = endpoints
        self.definitions = definitions
        self.checks_method_names = checks_method_names
        # For calls that one version must answer whole.
        self.alone = self
        # The worker and the claim on the files, held until `close`.
        self.resources = AsyncExitStack()

    def behind(self, fronts: Mapping[str, Answerer]) -> Self:
        """This version as callers see it, with `fronts` in place of the endpoints so named."""
        facade = copy.copy(self)
        facade.endpoints = {**self.endpoints, **fronts}
        return facade

    def endpoint(self, signature: str) -> Answerer:
        """An empty name means `serving_default`."""
        try:
            return self.endpoints[signature or DEFAULT_SIGNATURE]
        except KeyError:
            raise FailedPrecondition(
                f"{self.servable.version} has no signature {signature or DEFAULT_SIGNATURE!r} "
                f"that can be served; its signatures are: {list_names(self.endpoints)}"
            ) from None

    def endpoint_for(self, input_names: Set[str], signature: str = "") -> Answerer:
        """Unless a `signature` is named: `raw`, if the inputs' names point to it."""
        if signature:
            return self.endpoint(signature)
        raw, default = self.endpoints.get(RAW_SIGNATURE), self.endpoints.get(DEFAULT_SIGNATURE)
        if raw and not (default and input_names <= default.signature.inputs.keys()):
            return raw if input_names & raw.signature.inputs.keys() else self.endpoint("")
        return self.endpoint("")

    async def run_together(self, endpoints: list[Answerer], inputs: Tensors) -> list[Tensors]:
        """Each endpoint's outputs for the same inputs. An op that they share takes effect once."""
        if len(endpoints) == 1 or all(endpoint.pure for endpoint in endpoints):
            replies = await asyncio.gather(*(endpoint.predict(inputs) for endpoint in endpoints))
            return [reply.outputs for reply in replies]
        first, *others = endpoints
        outputs = await self.own_endpoints[first.name].predict_with(others, inputs)
        return [
            {name: outputs[qualify(it.name, name)] for name in it.signature.outputs}
            for it in endpoints
        ]

    async def close(self) -> None:
        """Let the calls that were routed here finish, and unload."""
        for _ in range(round(_DRAIN_SECONDS / _DRAIN_POLL_SECONDS)):
            await asyncio.sleep(_DRAIN_POLL_SECONDS)
            if not any(endpoint.calls_in_flight for endpoint in self.own_endpoints.values()):
                break
        # Cycles are seldom collected here, and these would keep a pipeline and its tokenizer.
        for endpoint in self.own_endpoints.values():
            endpoint.stop_serving()
        self.endpoints = self.own_endpoints = {}
        await self.resources.aclose()
