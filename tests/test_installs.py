"""Plain pip, into new environments outside the checkout."""

import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest

from tests.support import photos
from tests.support.bundles import STORED
from tests.support.servers import Server, serve, zooserve
from zoo_cli.main import COMMANDS
from zoo_runtime.bundling import bundle
from zoo_store.zoo import Zoo
from zooserve import Batch, Image, Row, TextPair
from zooserve.release import VERSION

CHECKOUT = Path(__file__).parent.parent
LITE = CHECKOUT / "deploy/lite"
PHOTO = photos.encode(photos.quadrants(), "JPEG")
# Runs a program in a network of its own, which holds nothing but loopback.
OFFLINE = ("--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "offline")

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1500)]


def pip(*arguments, python=sys.executable):
    subprocess.run([python, "-m", "pip", "--quiet", *arguments], check=True, cwd="/")


def wheel_of(project, folder):
    pip("wheel", "--no-deps", "--wheel-dir", folder, project)
    [wheel] = folder.glob("*.whl")
    return wheel


def installed(requirement, folder):
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    pip("install", requirement, python=folder / "bin/python")
    yield folder / "bin/zooserve"
    shutil.rmtree(folder)  # up to gigabytes


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    wheel = wheel_of(CHECKOUT, tmp_path_factory.mktemp("wheel"))
    yield from installed(wheel, tmp_path_factory.mktemp("full"))


@pytest.fixture(scope="module")
def lite(tmp_path_factory):
    yield from installed(LITE, tmp_path_factory.mktemp("lite"))


@pytest.fixture(scope="module")
def lite_wheel(tmp_path_factory):
    return wheel_of(LITE, tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="module")
def bundled(starter_zoo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    bundle(Zoo(starter_zoo), [], folder)
    return folder


def distributions(program):
    [folder] = program.parent.parent.glob("lib/*/site-packages")
    return {it.name: it for it in metadata.distributions(path=[str(folder)])}


def assert_starters_answer(server):
    client = server.wait_until_ready().client()
    items = {
        "mnist": Batch({"pixels": np.zeros((1, 28, 28, 1), "float32")}),
        "cat-dog": Image(PHOTO),
        "cat-dog-small": Image(PHOTO),
        "salary": Row({"YearsExperience": 5}),
        "text-similarity": TextPair("one", "two"),
    }
    assert {client.predict(model, item).version for model, item in items.items()} == {1}
    for path in ("/", "/openapi.json", "/metrics", "/v2", "/v1/models/mnist/metadata"):
        assert server.http.get(path).status_code == 200, path


def test_an_installed_zooserve_builds_and_serves_the_starters(full, tmp_path, confined_ray):
    home = {"ZOOSERVE_HOME": str(tmp_path / "home")}
    with serve(None, program=full, cwd=tmp_path, env=home) as server:
        assert_starters_answer(server)
        options = ("--address", server.address, "--seconds", 1, "--p95", 60_000, "--p99", 60_000)
        assert zooserve("loadtest", *options, program=full).returncode == 0


def test_an_install_from_git_gets_every_committed_file_of_the_packages(tmp_path):
    build = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    listing = [
        "git",
        "ls-tree",
        "-r",
        "--name-only",
        "HEAD",
        *build["targets"]["wheel"]["packages"],
    ]
    committed = subprocess.check_output(listing, cwd=CHECKOUT, text=True).splitlines()
    with zipfile.ZipFile(wheel_of(f"git+file://{CHECKOUT}", tmp_path)) as wheel:
        assert {name.partition("/")[2] for name in committed} <= set(wheel.namelist())


def test_lite_is_a_small_part_of_the_full_distribution(lite, full):
    ours, theirs = distributions(lite), distributions(full)
    assert not ours.keys() & {"tensorflow", "keras", "ray", "locust", "zooserve"}
    assert ours["zooserve-lite"].version == theirs["zooserve"].version == VERSION
    assert "Apache License" in ours["zooserve-lite"].read_text("licenses/LICENSE")
    assert set(ours["zooserve-lite"].requires) < set(theirs["zooserve"].requires)
    small, large = (
        sum(path.lstat().st_size for path in it.parent.parent.rglob("*")) for it in (lite, full)
    )
    assert small < large / 5


def test_every_dependency_of_lite_has_an_aarch64_wheel(lite_wheel, tmp_path):
    # Those that Debian 12, and so Raspberry Pi OS, can install.
    tags = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, 37))]
    platforms = [f"--platform={tag}_aarch64" for tag in tags]
    pip("download", *platforms, "--only-binary=:all:", "--dest", tmp_path, lite_wheel)
    wheels = [wheel.name for wheel in tmp_path.iterdir()]
    assert any(name.startswith("ai_edge_litert") for name in wheels)
    assert all(name.endswith(("aarch64.whl", "-any.whl")) for name in wheels)


def test_lite_serves_a_bundle_in_one_process(lite, bundled, tmp_path):
    with serve(bundled, program=lite, cwd=tmp_path) as server:
        assert_starters_answer(server)
        assert not server.descendants()
        assert "loadtest" not in server.output


def test_lite_serves_and_asks_with_no_network(lite, bundled, tmp_path):
    if subprocess.run(["sh", "-c", 'unshare "$@" true', "", *OFFLINE], check=False).returncode:
        pytest.skip("this machine cannot make a network namespace")
    (tmp_path / "photo.jpg").write_bytes(PHOTO)
    with Server(*OFFLINE, lite, "serve", "--zoo", bundled, program="unshare") as server:
        server.wait_until_ready()
        inside = ("--target", server.process.pid, "--user", "--net", "--preserve-credentials", lite)
        for arguments in (
            ("predict", "salary", 5),
            ("predict", "mnist", tmp_path / "photo.jpg"),
            ("predict", "cat-dog-small", tmp_path / "photo.jpg"),
            ("predict", "text-similarity", "one", "two"),
            ("models", "--address", server.address),
        ):
            result = zooserve(*inside, *arguments, program="nsenter")
            assert result.returncode == 0, result.stderr


def test_lite_serves_what_is_compiled_in_a_full_zoo_and_says_why_not_the_rest(lite, tmp_path):
    shutil.copytree(STORED.path, tmp_path / "salary/1")
    shutil.copytree(STORED.path, tmp_path / "plain/1", ignore=shutil.ignore_patterns("assets.*"))
    with serve(tmp_path, "--edge", program=lite) as server:
        client = server.wait_until_ready().client()
        assert client.predict("salary", Row({"YearsExperience": 5})).version == 1
        assert "needs TensorFlow" in client.models("plain")[0].reason


def test_lite_offers_only_what_works_and_refuses_the_rest_in_a_line(lite, tmp_path):
    listing = zooserve("--help", program=lite).stdout.partition("Commands:")[2]
    offered = re.findall(r"^  (\S+)", listing, re.MULTILINE)
    assert offered == ["serve", "predict", "models", "promote", "rollback", "bundle"]
    assert "--ray-address" not in zooserve("serve", "--help", program=lite).stdout
    absent = [[name] for name in COMMANDS if name not in offered]
    for arguments in (*absent, ["serve", "--ray-address", "127.0.0.1:1"], ["serve"]):
        result = zooserve(*arguments, program=lite, env={"ZOOSERVE_HOME": str(tmp_path)})
        [line] = result.stderr.splitlines()
        assert result.returncode == 1
        assert "full zooserve" in line


def test_having_both_distributions_is_noticed(lite_wheel, tmp_path):
    pip("install", "--no-deps", "--target", tmp_path, lite_wheel)
    result = zooserve("models", env={"PYTHONPATH": str(tmp_path)})
    assert result.returncode == 1
    assert "pip uninstall zooserve zooserve-lite" in result.stderr
