import pytest

from tests.support.faults import MODEL, save_fragile


@pytest.fixture(scope="session")
def fragile_zoo(tmp_path_factory):
    zoo = tmp_path_factory.mktemp("fragile")
    save_fragile(zoo / MODEL / "1")
    return zoo
