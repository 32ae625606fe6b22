"""What the zoo holds beyond the versions that this server has loaded."""

import asyncio

from zoo_gateway.catalog import Catalog
from zoo_runtime.stored import describe_versions
from zooserve.errors import NotFound
from zooserve.v1 import inference_pb2 as pb


async def every_version(catalog: Catalog, model: str) -> list[pb.ModelInfo]:
    """Newest first. On a version's state and roles, the server knows better than the zoo."""
    seen = catalog.describe(model)
    if catalog.steward is None:
        return seen
    stored = await asyncio.to_thread(describe_versions, catalog.steward.zoo, model)
    versions = {info.version: info for info in stored}
    for info in stored:
        info.ClearField("roles")
    for info in seen:
        if info.signatures or info.version not in versions:
            versions[info.version] = info
        else:  # it is not loaded, so only the zoo can describe it
            versions[info.version].MergeFrom(info)
    return [versions[number] for number in sorted(versions, reverse=True)]


async def training_report(catalog: Catalog, model: str, number: int) -> bytes:
    catalog.records(model)  # only a name that is served reaches the zoo
    if catalog.steward is None:
        version = catalog.records(model, number)[0].version
    else:
        version = await asyncio.to_thread(catalog.steward.zoo.version, model, number)
    if not version.has_report:
        raise NotFound(f"{version} has no training report")
    return await asyncio.to_thread(version.report)
