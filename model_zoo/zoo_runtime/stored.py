"""Describes versions as a zoo holds them, whether or not a server has loaded them."""

from collections.abc import Callable, Iterable

from zoo_runtime.discovery import open_servable
from zoo_runtime.pipelines import open_pipeline
from zoo_runtime.servable import Servable
from zoo_runtime.summary import describe_role, summarize
from zoo_store.rollout import standing
from zoo_store.version import Version
from zoo_store.zoo import BaseZoo
from zooserve.errors import ZooserveError
from zooserve.v1 import inference_pb2 as pb


def describe_versions(zoo: BaseZoo, model: str) -> list[pb.ModelInfo]:
    """Newest first, from their manifests alone."""
    return _describe(zoo, model, reversed(zoo.versions(model)), _from_manifest)


def describe_version(zoo: BaseZoo, model: str, number: int | None) -> pb.ModelInfo:
    """Checks the files, and analyses a plain SavedModel, which takes seconds."""
    return _describe(zoo, model, [zoo.version(model, number)], _from_files)[0]


def _describe(
    zoo: BaseZoo, model: str, chosen: Iterable[Version], read: Callable[[Version], pb.ModelInfo]
) -> list[pb.ModelInfo]:
    routing = zoo.routing(model)
    live, held = standing(zoo.versions(model), routing)
    found = []
    for version in chosen:
        info = pb.ModelInfo(name=model, version=version.number, state="stored")
        try:
            info.MergeFrom(read(version))
        except ZooserveError as error:
            info.state, info.reason = "failed", str(error)
        if version.number in held:
            info.state, info.reason = "held", held[version.number]
        describe_role(info, routing, live)
        found.append(info)
    return found


def _from_manifest(version: Version) -> pb.ModelInfo:
    if manifest := version.manifest():
        return summarize(Servable(version, manifest, version.extras), None)
    return pb.ModelInfo()


def _from_files(version: Version) -> pb.ModelInfo:
    with version.in_use():
        servable = open_servable(version)
        pipeline = open_pipeline(servable.manifest, servable.extras)
    return summarize(servable, pipeline.signature if pipeline else None)
