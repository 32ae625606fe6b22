"""One zoo and one server per backend, shared by every protocol's tests."""

import shutil

import pytest

from tests.support import conformance_models, saved_models
from tests.support.servers import serve, zooserve
from tests.support.tf_client import TfClient


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """SavedModels to copy from. A copy of one that has been served is not analysed again."""
    folder = tmp_path_factory.mktemp("built")
    conformance_models.linear(folder / "double", 2.0)
    conformance_models.linear(folder / "triple", 3.0)
    conformance_models.assorted(folder / "assorted")
    return folder


@pytest.fixture(scope="session")
def zoo(tmp_path_factory, built, private_user_folders):
    """Read-only throughout."""
    zoo = tmp_path_factory.mktemp("zoo")
    shutil.copytree(built / "double", zoo / "linear/1")
    shutil.copytree(built / "assorted", zoo / "assorted/1")
    saved_models.half_plus_two(zoo / "half_plus_two/00000123")
    saved_models.missing_custom_op(zoo / "custom/1")
    saved_models.keras3(built / "keras")
    declared = ("--labels", "red,green,blue", "--pixel-range", "0,1")
    imported = zooserve("import", built / "keras", "--name", "colours", "--zoo", zoo, *declared)
    assert imported.returncode == 0, imported.stderr
    paths = [zoo, *zoo.rglob("*")]
    for path in paths:
        path.chmod(0o555)
    yield zoo
    # Permissions do not bind root, so look for writes too.
    assert {zoo, *zoo.rglob("*")} == set(paths)
    for path in paths:
        path.chmod(0o755)


@pytest.fixture(scope="session")
def server(zoo, backend_options):
    with serve(zoo, *backend_options) as server:
        yield server.wait_until_ready()
        assert "Traceback" not in server.output, server.output


@pytest.fixture(scope="session")
def client(server):
    with TfClient(server.address) as client:
        yield client
