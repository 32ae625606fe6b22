import gc
import shutil
import weakref

import numpy as np

from tests.support.bundles import STORED
from zoo_gateway.server import open_gateway
from zoo_gateway.settings import CacheSettings, Settings
from zoo_store.zoo import Zoo
from zoo_workers.local import LocalBackend
from zoo_workers.reconciler import Timing
from zoo_workers.steward import Steward


async def test_a_replaced_version_is_freed_without_the_collector(tmp_path):
    shutil.copytree(STORED.path, tmp_path / "salary/1")
    steward, settings = Steward(Zoo(tmp_path)), Settings(cache=CacheSettings(private_redis=False))
    async with open_gateway(
        settings, LocalBackend(), steward.desired, Timing(), steward
    ) as gateway:
        catalog = gateway.catalog
        await catalog.reconciler.settle()
        gc.disable()
        try:
            old = weakref.ref(catalog.find("salary").endpoint("raw"))
            await old().predict({"YearsExperience": np.array([5.0])})
            shutil.copytree(STORED.path, tmp_path / "salary/2")
            await catalog.reconciler.settle()
            assert catalog.find("salary").endpoint("raw").version == 2
            assert old() is None
        finally:
            gc.enable()
