"""Takes a version from disk to ready: opened, on a worker, and warm."""

import asyncio
import functools
from concurrent.futures import ThreadPoolExecutor

from zoo_gateway.batcher import Batcher
from zoo_gateway.cache.tiered import Cache
from zoo_gateway.endpoint import Endpoint, RawEndpoint
from zoo_gateway.loaded import LoadedVersion
from zoo_gateway.metrics import Metrics
from zoo_gateway.settings import ModelSettings
from zoo_gateway.warmup import warm_up
from zoo_runtime.discovery import open_servable
from zoo_runtime.machine import core_count
from zoo_runtime.pipelines import open_pipeline
from zoo_runtime.pipelines.base import Pipeline
from zoo_runtime.servable import Servable
from zoo_store.routing import Scaling
from zoo_store.version import Version
from zoo_workers.backend import Backend
from zooserve.descriptors import Message
from zooserve.tensors import DEFAULT_SIGNATURE, RAW_SIGNATURE
from zooserve.tfserving.signatures import definition_of, read_definitions


class Loader:
    def __init__(
        self, backend: Backend, cache: Cache | None, metrics: Metrics, settings: ModelSettings
    ) -> None:
        self._backend = backend
        self._cache = cache
        self._metrics = metrics
        self._settings = settings
        self._preprocessing = ThreadPoolExecutor(core_count(), "preprocess")
        # Opening a plain SavedModel takes a TensorFlow process, of which few fit at once.
        self._opening = asyncio.Semaphore(2 * core_count())

    async def load(self, version: Version) -> LoadedVersion:
        """Raises a `ZooserveError` that says why the version cannot serve."""
        async with self._opening:
            servable, pipeline, definitions = await asyncio.to_thread(self._open, version)
        worker = await self._backend.load(servable, Scaling())
        on_run = functools.partial(self._metrics.count_batch, version.model)
        batchers = {
            name: Batcher(worker, on_run, self._settings.max_batch_rows)
            for name in servable.manifest.signatures
        }

        def assemble(cache: Cache | None) -> LoadedVersion:
            endpoints = {name: Endpoint(servable, name, it, cache) for name, it in batchers.items()}
            if pipeline:
                endpoints[RAW_SIGNATURE] = RawEndpoint(
                    servable, pipeline, self._preprocessing, batchers[DEFAULT_SIGNATURE], cache
                )
            strict = self._settings.check_method_names
            return LoadedVersion(servable, worker, endpoints, definitions, strict)

        try:
            # With no cache, or Redis could answer for an engine that has never run.
            await warm_up(assemble(None), self._settings.warmup_iterations)
            return assemble(self._cache)
        except BaseException:
            await worker.close()
            raise

    def _open(self, version: Version) -> tuple[Servable, Pipeline | None, dict[str, Message]]:
        servable = open_servable(version, tags=self._settings.tags, compile=self._settings.compile)
        pipeline = open_pipeline(servable.manifest, servable.extras)
        definitions = read_definitions(version.path, servable.tags)
        if pipeline:
            definitions[RAW_SIGNATURE] = definition_of(pipeline.signature)
        return servable, pipeline, definitions
