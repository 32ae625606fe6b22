import shutil
import tomllib

import httpx
import pytest

from tests.support.containers import Container, new_ports
from tests.support.images import CHECKOUT, instructions
from zooserve import Client, Row


@pytest.mark.parametrize("target", ["full", "lite", "tf-serving"])
def test_an_image_runs_as_a_numbered_user_and_holds_no_source(target):
    steps = instructions(target)
    assert [value for name, value in steps if name == "USER"][-1] == "10001:10001"
    assert ("COPY", ". .") not in steps


def test_the_build_context_has_every_package():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
    rules = (CHECKOUT / ".dockerignore").read_text().splitlines()
    admitted = tuple(rule[1:] for rule in rules if rule.startswith("!"))
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    packages += project["project"]["license-files"]
    assert [it for it in packages if not it.startswith(admitted)] == []


@pytest.mark.slow
@pytest.mark.timeout(1500)
class TestReplayed:
    def test_only_the_full_image_has_tensorflow_and_ray(self, images):
        def installed(target):
            folder = images[target].root / "opt/zooserve"
            return {it.name for it in folder.glob("lib/*/site-packages/*")}

        heavy = {"tensorflow", "ray", "locust"}
        assert (heavy & installed("full"), heavy & installed("lite")) == (heavy, set())

    def test_the_lite_image_is_healthy_only_once_it_serves(self, images, machine, starter_zoo):
        lite, full, bundle = images["lite"], images["full"], machine.volume("bundle")
        mounts = {"/bundle": bundle, "/zoo": starter_zoo}
        edge = Container(machine, lite, lite.entrypoint + lite.command, {}, mounts, new_ports())
        assert edge.execute(*lite.health_check).returncode == 1
        edge.start().wait_until(lambda: "503" in edge.execute(*lite.health_check).stderr)

        bundling = [*full.entrypoint, "bundle", "salary", "--zoo", "/zoo", "--out", "/bundle"]
        Container(machine, full, bundling, {}, mounts, new_ports()).start().finish()
        edge.wait_until(lambda: edge.execute(*lite.health_check).returncode == 0)
        with Client(edge.address(8500)) as client:
            assert client.predict("salary", Row({"YearsExperience": 5})).version == 1

    def test_the_stand_in_takes_tf_servings_variables_and_flags(self, images, machine, starter_zoo):
        image = images["tf-serving"]
        shutil.copytree(starter_zoo / "mnist", machine.volume("models") / "digits")
        server = Container(
            machine,
            image,
            [*image.entrypoint, *image.command, "--port=8500", "--rest_api_port=8501"],
            {"MODEL_NAME": "digits", "MODEL_BASE_PATH": "/data"},
            {"/data": machine.volume("models")},
            new_ports(),
        ).start()
        server.wait_until(lambda: server.execute("probe", "8501", "/readyz").returncode == 0)
        url = f"http://{server.address(8501)}/v1/models/digits:predict"
        reply = httpx.post(url, json={"instances": [[[[0.0]] * 28] * 28]}, trust_env=False)
        assert sum(reply.json()["predictions"][0]) == pytest.approx(1, abs=1e-3)
