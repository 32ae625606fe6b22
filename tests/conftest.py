import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.ray_guard import assert_ray_is_confined
from tests.support.servers import serve, zooserve

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_user_folders(tmp_path_factory):
    """Keep every test away from the user's own zoo and cache, but share the hub's downloads."""
    cache = Path(os.environ.get("XDG_CACHE_HOME", "~/.cache")).expanduser()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", os.environ.get("HF_HOME", str(cache / "huggingface")))
        patch.setenv("ZOOSERVE_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def real_data():
    if "ZOOSERVE_TEST_DATA" not in os.environ:
        pytest.skip("set ZOOSERVE_TEST_DATA to test on real data")
    folder = Path(os.environ["ZOOSERVE_TEST_DATA"]).absolute()
    return folder / "data" if (folder / "data").is_dir() else folder


@pytest.fixture(scope="session")
def confined_ray():
    """Every test that starts Ray depends on this, so Ray never starts with a broken guard."""
    assert_ray_is_confined()


@pytest.fixture(scope="session", params=["local", pytest.param("ray", marks=pytest.mark.slow)])
def backend_options(request):
    """The options of `serve` for each backend."""
    if request.param == "local":
        return ("--edge",)
    request.getfixturevalue("confined_ray")
    return ()


@pytest.fixture(scope="session")
def starter_zoo(tmp_path_factory, private_user_folders):
    """The starters, as `zooserve init` builds them. Do not change it."""
    zoo = tmp_path_factory.mktemp("starters")
    result = zooserve("init", "--zoo", zoo)
    assert result.returncode == 0, result.stdout + result.stderr
    return zoo


@pytest.fixture(scope="session")
def starter_server(starter_zoo, confined_ray):
    """The starters on Ray, with the cache off."""
    with serve(starter_zoo, "--no-cache") as server:
        yield server.wait_until_ready()
