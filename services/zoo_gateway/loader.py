"""Takes a version from disk to ready: opened, on a worker, warm, and through the gate."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack

from zoo_gateway import gate
from zoo_gateway.admission import Admission
from zoo_gateway.batcher import Batcher
from zoo_gateway.cache.tiered import Cache
from zoo_gateway.courier import Courier
from zoo_gateway.endpoint import Endpoint
from zoo_gateway.loaded import LoadedVersion
from zoo_gateway.metrics import Metrics
from zoo_gateway.quarantine import Quarantine
from zoo_gateway.raw_endpoint import RawEndpoint
from zoo_gateway.settings import ModelSettings
from zoo_gateway.warmup import warm_up
from zoo_runtime.definitions import signature_definitions
from zoo_runtime.discovery import open_servable
from zoo_runtime.machine import core_count
from zoo_runtime.pipelines import open_pipeline
from zoo_runtime.pipelines.base import Pipeline
from zoo_runtime.servable import Servable
from zoo_store.routing import Routing
from zoo_store.version import Version, content_digest
from zoo_workers.backend import Backend, Worker
from zoo_workers.steward import Steward
from zooserve.descriptors import Message
from zooserve.errors import FailedPrecondition
from zooserve.tensors import DEFAULT_SIGNATURE, RAW_SIGNATURE
from zooserve.tfserving.signatures import definition_of


class Loader:
    """With no `steward` there is no zoo in which a version could be forced, so none is held."""

    def __init__(
        self,
        backend: Backend,
        cache: Cache | None,
        metrics: Metrics,
        settings: ModelSettings,
        steward: Steward | None,
    ) -> None:
        self._backend = backend
        self._cache = cache
        self._metrics = metrics
        self._settings = settings
        self._steward = steward
        # Opening a plain SavedModel takes a TensorFlow process, of which few fit at once.
        self._opening = asyncio.Semaphore(2 * core_count())

    async def load(
        self, version: Version, routing: Routing, live: LoadedVersion | None
    ) -> LoadedVersion:
        """Raises a `ZooserveError` that says why the version may not serve."""
        async with AsyncExitStack() as resources:
            async with self._opening:
                await asyncio.to_thread(resources.enter_context, version.in_use())
                servable, pipeline, definitions = await asyncio.to_thread(self._open, version)
            servable = servable.placed(routing.scaling)
            worker = await self._backend.load(servable, routing.scaling)
            resources.push_async_callback(worker.close)
            endpoints = self._endpoints(servable, worker, pipeline, resources)
            loaded = LoadedVersion(
                servable, endpoints, definitions, self._settings.check_method_names
            )
            await gate.reproduce_checks(loaded)
            await warm_up(loaded, self._settings.warmup_iterations)
            # Going back must always work, whatever callers have since learnt to send.
            is_newer = live and version.number >= live.servable.version.number
            if live and is_newer and version.number not in routing.approved:
                await self._replay(live, loaded)
            # Only now, or Redis could have answered for an engine that never ran.
            self._start_serving(loaded, resources)
            return loaded

    def _open(self, version: Version) -> tuple[Servable, Pipeline | None, dict[str, Message]]:
        digest = None
        if self._steward:
            stored = version.manifest()
            digest = stored.digest if stored else content_digest(version.path)
            if reason := self._steward.objection(version, digest):
                if stored:  # else it may be a copy in progress
                    self._steward.refuse(version, digest, reason)
                raise gate.Held(reason)
        settings = self._settings
        servable = open_servable(
            version, tags=settings.tags, compile=settings.compile, digest=digest
        )
        pipeline = open_pipeline(servable.manifest, servable.extras)
        definitions = signature_definitions(servable)
        if pipeline:
            definitions[RAW_SIGNATURE] = definition_of(pipeline.signature)
        return servable, pipeline, definitions

    def _endpoints(
        self,
        servable: Servable,
        worker: Worker,
        pipeline: Pipeline | None,
        resources: AsyncExitStack,
    ) -> dict[str, Endpoint]:
        quarantine = Quarantine()
        batchers = {
            name: Batcher(
                Courier(worker, not served.traits.not_cached, quarantine),
                self._settings.max_batch_rows,
            )
            for name, served in servable.manifest.signatures.items()
        }
        endpoints = {name: Endpoint(servable, name, it) for name, it in batchers.items()}
        if pipeline:
            # Its own threads, so that a flood of one model's images delays no other's.
            threads = ThreadPoolExecutor(core_count(), "preprocess")
            resources.callback(threads.shutdown, wait=False)
            shared = batchers[DEFAULT_SIGNATURE]
            endpoints[RAW_SIGNATURE] = RawEndpoint(servable, pipeline, threads, shared)
        return endpoints

    def _start_serving(self, loaded: LoadedVersion, resources: AsyncExitStack) -> None:
        version, settings = loaded.servable.version, self._settings
        admission = self._metrics.queues.setdefault(
            version.model,
            Admission(version.model, settings.max_queued_calls, settings.max_queued_bytes),
        )
        meter = resources.enter_context(self._metrics.watching(version.model, version.number))
        for endpoint in loaded.own_endpoints.values():
            endpoint.start_serving(admission, meter, self._cache)
        loaded.resources = resources.pop_all()

    async def _replay(self, live: LoadedVersion, loaded: LoadedVersion) -> None:
        reason = await gate.replay(live, loaded, may_change=self._steward is None)
        if reason and self._steward:
            version, digest = loaded.servable.version, loaded.servable.manifest.digest
            await asyncio.to_thread(self._steward.refuse, version, digest, reason)
            raise gate.Held(reason)
        if reason:
            raise FailedPrecondition(reason)
