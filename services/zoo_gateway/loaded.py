"""A version that is ready to take calls."""

import asyncio
from collections.abc import Set
from contextlib import AsyncExitStack

from zoo_gateway.cache.tiered import Cache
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
        self.endpoints = endpoints
        self.definitions = definitions
        self.checks_method_names = checks_method_names
        # What a trial's facade stands for, for calls that one version must answer whole.
        self.alone = self
        self._resources = AsyncExitStack()

    def start_serving(self, cache: Cache | None, resources: AsyncExitStack) -> None:
        """`resources` holds the worker and the claim on the files, until `close`."""
        self._resources = resources
        for endpoint in self.endpoints.values():
            endpoint.use_cache(cache)

    def endpoint(self, signature: str) -> Endpoint:
        """An empty name means `serving_default`."""
        try:
            return self.endpoints[signature or DEFAULT_SIGNATURE]
        except KeyError:
            raise FailedPrecondition(
                f"{self.servable.version} has no signature {signature or DEFAULT_SIGNATURE!r} "
                f"that can be served; its signatures are: {list_names(self.endpoints)}"
            ) from None

    def endpoint_for(self, input_names: Set[str]) -> Endpoint:
        """For protocols without signatures: `raw` if the inputs' names point to it."""
        raw, default = self.endpoints.get(RAW_SIGNATURE), self.endpoints.get(DEFAULT_SIGNATURE)
        if raw and not (default and input_names <= default.signature.inputs.keys()):
            return raw if input_names & raw.signature.inputs.keys() else self.endpoint("")
        return self.endpoint("")

    async def run_together(self, endpoints: list[Endpoint], inputs: Tensors) -> list[Tensors]:
        """Each endpoint's outputs for the same inputs. An op that they share takes effect once."""
        if len(endpoints) == 1 or all(endpoint.pure for endpoint in endpoints):
            replies = await asyncio.gather(*(endpoint.predict(inputs) for endpoint in endpoints))
            return [reply.outputs for reply in replies]
        first, *others = endpoints
        outputs = await first.predict_with(others, inputs)
        return [
            {name: outputs[qualify(it.name, name)] for name in it.signature.outputs}
            for it in endpoints
        ]

    async def close(self) -> None:
        """Let the calls that were routed here finish, and unload."""
        for _ in range(round(_DRAIN_SECONDS / _DRAIN_POLL_SECONDS)):
            await asyncio.sleep(_DRAIN_POLL_SECONDS)
            if not any(endpoint.calls_in_flight for endpoint in self.endpoints.values()):
                break
        await self._resources.aclose()
