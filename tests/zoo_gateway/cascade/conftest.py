"""`small` is unsure of mixed colours. `large` favours green, and has its labels the other way."""

import numpy as np
import pytest

from tests.support import colour_models
from tests.support.colour_models import CASCADE, LARGE, RGB, SMALL, publish
from tests.support.servers import serve


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    return colour_models.build(tmp_path_factory.mktemp("small"), SMALL)


@pytest.fixture(scope="session")
def large(tmp_path_factory):
    return colour_models.build(tmp_path_factory.mktemp("large"), np.fliplr(LARGE))


@pytest.fixture(scope="session")
def device_zoo(tmp_path_factory, small):
    zoo = tmp_path_factory.mktemp("device")
    publish(zoo, "small", small, cascade=CASCADE)
    return zoo


@pytest.fixture(scope="session")
def cloud(tmp_path_factory, large):
    zoo = tmp_path_factory.mktemp("cloud")
    publish(zoo, "large", large, RGB[::-1])
    publish(zoo, "fruit", large, ("red", "green", "plum"))
    with serve(zoo, "--edge") as server:
        yield server.wait_until_ready()
