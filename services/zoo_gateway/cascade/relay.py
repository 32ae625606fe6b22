"""Models that the device lacks: the cloud's versions, in the shape of loaded ones."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from zoo_gateway.answerer import Answerer, Reply
from zoo_gateway.cascade.cloud import CLOUD, Cloud
from zoo_gateway.cascade.link import tensor_request
from zoo_gateway.catalog import Choice
from zoo_gateway.deadlines import seconds_left
from zoo_gateway.loaded import LoadedVersion
from zoo_runtime.servable import Servable
from zoo_store.manifest import Manifest
from zoo_store.version import Version
from zooserve.errors import Unimplemented
from zooserve.tensors import NOTES, RAW_SIGNATURE, Tensors
from zooserve.tfserving.signatures import definition_of
from zooserve.v1 import inference_pb2 as pb
from zooserve.v1.tensors import decode_signature, decode_tensors


class RelayedEndpoint:
    """Passes on the caller's `choice`, so that the cloud's own routing decides who answers."""

    site = CLOUD

    def __init__(self, cloud: Cloud, info: pb.ModelInfo, name: str, choice: Choice) -> None:
        self.model, self.version, self.name = info.name, info.version, name
        signature = decode_signature(info.signatures[name])
        # A listing does not say which inputs have defaults, so the cloud is left to judge.
        self.signature = structs.replace(signature, optional=tuple(signature.inputs))
        self.labels = tuple(info.labels)
        self.pure = info.signatures[name].caching.on
        self._cloud = cloud
        self._choice = choice

    async def predict(self, inputs: Tensors, wanted: Sequence[str] = ()) -> Reply:
        request = tensor_request(self.model, self.name, inputs, wanted)
        if isinstance(self._choice, str):
            request.label = self._choice
        elif self._choice is not None:
            request.version = self._choice
        left = seconds_left()
        seconds = self._cloud.timeout_seconds if left is None else left
        async with self._cloud.within(seconds):
            response, info = await self._cloud.predict(request, seconds)
        answerer = (
            self
            if info.version == self.version
            else RelayedEndpoint(self._cloud, info, self.name, info.version)
        )
        return Reply(decode_tensors(response.tensors.outputs), response.cache, answerer)

    def notes(self, reply: Reply) -> list[str]:
        notes = reply.outputs.pop(NOTES, ()) if self.name == RAW_SIGNATURE else ()
        return [note.decode() for note in notes]


class RelayedVersion(LoadedVersion):
    def __init__(self, cloud: Cloud, info: pb.ModelInfo, choice: Choice) -> None:
        servable = Servable(version_of(info), Manifest(signatures={}), Path())
        endpoints = {name: RelayedEndpoint(cloud, info, name, choice) for name in info.signatures}
        definitions = {name: definition_of(it.signature) for name, it in endpoints.items()}
        super().__init__(servable, {}, definitions, checks_method_names=False)
        self.endpoints = endpoints
        self.info = info

    async def run_together(self, endpoints: list[Answerer], inputs: Tensors) -> list[Tensors]:
        if len(endpoints) > 1 and not all(endpoint.pure for endpoint in endpoints):
            raise Unimplemented(
                "signatures with side effects run together only on the cloud itself"
            )
        return await super().run_together(endpoints, inputs)


def version_of(info: pb.ModelInfo) -> Version:
    """It has no files here."""
    return Version(info.name, info.version, Path())
