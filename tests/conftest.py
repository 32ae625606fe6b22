import os
from pathlib import Path

import pytest
from hypothesis import settings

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
