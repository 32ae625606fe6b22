"""What a replica does for itself, since it may start on any machine and at any time."""

import asyncio
import dataclasses
import math
from collections.abc import Iterator

from zoo_runtime.analysis.samples import recorded_samples, samples
from zoo_runtime.discovery import open_servable
from zoo_runtime.servable import Servable
from zoo_store.version import MANIFEST, content_digest
from zoo_workers.backend import Call
from zoo_workers.executor import Executor
from zooserve.errors import FailedPrecondition


def find_here(servable: Servable) -> Servable:
    """The gateway's servable, on the same engines, with files that this machine has.

    Raises `FailedPrecondition` if they would not give the answers that the gateway expects.
    """
    version = servable.version
    if content_digest(version.path) != servable.manifest.digest:
        raise FailedPrecondition(f"{version.path} holds other files than the gateway found there")
    if (version.extras / MANIFEST).exists() and servable.tags == Servable.tags:
        # Its copies are its own files, and a remote version's path differs by machine.
        return dataclasses.replace(servable, extras=version.extras)
    if _has_copies(servable):
        return servable
    # A plain SavedModel's compiled copies are in the cache folder of the gateway's machine.
    here = dataclasses.replace(servable, extras=open_servable(version, tags=servable.tags).extras)
    if not _has_copies(here):
        raise FailedPrecondition(f"{version} compiles on the gateway's machine, but not this one")
    return here


async def warm_up(executor: Executor, servable: Servable) -> None:
    """Run on every thread, for each has interpreters of its own. The gateway judges the answers."""
    if calls := list(_harmless_calls(servable)):
        await asyncio.gather(*(executor.run(calls, math.inf) for _ in range(executor.lanes)))
        await executor.run(calls, 0.0)  # as a quick batch, which runs on the event loop


def _has_copies(servable: Servable) -> bool:
    copies = filter(None, map(servable.copy, servable.manifest.signatures))
    return all((servable.extras / copy.file).is_file() for copy in copies)


def _harmless_calls(servable: Servable) -> Iterator[Call]:
    for name, served in servable.manifest.signatures.items():
        if not served.traits.not_cached:
            # Made-up inputs can crash a graph, unless the analysis has run it on them already.
            tried = served.compiled or not served.traits.not_batched
            found = (samples if tried else recorded_samples)(
                servable.version.path, name, served.signature
            )
            yield from (Call(name, inputs) for inputs in found[:1])
