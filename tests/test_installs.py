"""Plain pip, into a new environment outside the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.support import photos
from tests.support.servers import serve, zooserve
from zooserve import Batch, Image, Row, TextPair

CHECKOUT = Path(__file__).parent.parent

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1500)]


@pytest.fixture
def environment(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    yield tmp_path / "venv/bin"
    shutil.rmtree(tmp_path)  # gigabytes


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_zooserve_builds_and_serves_the_starters(
    source, environment, tmp_path, confined_ray
):
    pip = [environment / "pip", "--quiet"]
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, CHECKOUT], check=True)
        [requirement] = tmp_path.glob("zooserve-*.whl")
    else:
        requirement = f"git+file://{CHECKOUT}"
    subprocess.run([*pip, "install", requirement], check=True, cwd=tmp_path)
    program, home = environment / "zooserve", {"ZOOSERVE_HOME": str(tmp_path / "home")}
    with serve(None, program=program, cwd=tmp_path, env=home) as server:
        client = server.wait_until_ready().client()
        items = {
            "mnist": Batch({"pixels": np.zeros((1, 28, 28, 1), "float32")}),
            "cat-dog": Image(photos.encode(photos.quadrants(), "JPEG")),
            "salary": Row({"YearsExperience": 5}),
            "text-similarity": TextPair("one", "two"),
        }
        assert [client.predict(model, item).version for model, item in items.items()] == [1] * 4
        options = ("--address", server.address, "--seconds", 1, "--p95", 60_000, "--p99", 60_000)
        assert zooserve("loadtest", *options, program=program).returncode == 0
        assert server.http.get("/openapi.json").status_code == 200
