"""An edge server that asks a cloud gateway when it is unsure, or lacks the model."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from zoo_gateway.cascade.catalog import CascadeCatalog
from zoo_gateway.cascade.cloud import open_cloud
from zoo_gateway.catalog import Catalog
from zoo_gateway.loaded import LoadedVersion
from zoo_gateway.settings import CloudSettings
from zoo_workers.reconciler import Reconciler
from zoo_workers.steward import Steward


@asynccontextmanager
async def open_cascade(
    settings: CloudSettings, reconciler: Reconciler[LoadedVersion], steward: Steward | None
) -> AsyncIterator[Catalog]:
    async with open_cloud(settings) as cloud:
        yield CascadeCatalog(reconciler, steward, cloud)
