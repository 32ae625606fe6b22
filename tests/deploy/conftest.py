import shutil

import pytest

from tests.support.containers import Machine
from tests.support.images import build


@pytest.fixture(scope="session")
def tools():
    for program in (
        "docker-compose",
        "helm",
        "kubectl",
        "kube-apiserver",
        "etcd",
        "prometheus",
        "wget",
    ):
        assert shutil.which(program), f"these tests need {program}: run them with `make test-all`"


@pytest.fixture(scope="session")
def images(tmp_path_factory, private_user_folders):
    """Each target of the Dockerfile, installed afresh."""
    folder = tmp_path_factory.mktemp("images")
    yield {
        "lite": build("lite", folder / "lite"),
        "full": build("full", folder / "full"),
        "tf-serving": build("tf-serving", folder / "full"),
    }
    shutil.rmtree(folder)  # gigabytes


@pytest.fixture
def machine(tmp_path):
    with Machine(tmp_path) as machine:
        yield machine
