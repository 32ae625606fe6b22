"""`zooserve ray`. Predictions through its nodes are in tests/deploy."""

import socket
import sys
from pathlib import Path

import pytest

from tests.support.ray_guard import CONFINED, what_ray_would_do
from tests.support.servers import Server, eventually, free_port, running, zooserve

TOKEN = {"RAY_AUTH_TOKEN": "a-token-for-tests"}
ANY_PORT = ("--health-port", 0)
SLEEP = (sys.executable, "-c", "import time; print('Asleep', flush=True); time.sleep(3600)")

pytestmark = pytest.mark.usefixtures("confined_ray")


def start_head():
    return Server("ray", "head", "--port", 0, *ANY_PORT, env=TOKEN)


def address_of(node):
    return node.wait_for(r"cluster at (\S+)\n")[1]


def worker(head, *driver):
    return "ray", "worker", "--address", address_of(head), *ANY_PORT, "--", *driver


def raylet_of(node):
    [raylet] = [it for it in running(node.descendants()) if it.name() == "raylet"]
    return raylet


@pytest.fixture(scope="module")
def head(confined_ray):
    with start_head() as head:
        yield head


@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        (["head"], {"RAY_AUTH_TOKEN": "", "RAY_AUTH_TOKEN_PATH": ""}, "RAY_AUTH_TOKEN_PATH"),
        (["head"], {"RAY_AUTH_TOKEN": "two\nlines"}, "one line of ASCII"),
        (["head"], {"RAY_AUTH_TOKEN": "", "RAY_AUTH_TOKEN_PATH": "/no/token"}, "/no/token"),
        (["worker", "--address", "127.0.0.1"], TOKEN, "must be HOST:PORT"),
        (["worker", "--address", "127.0.0.1:port"], TOKEN, "must be HOST:PORT"),
        (["worker", "--address", "127.0.0.1:1", "no-such"], TOKEN, "no command 'no-such'"),
    ],
)
def test_a_mistake_is_named(arguments, env, cause):
    result = zooserve("ray", *arguments, env=env)
    assert result.returncode and cause in result.stderr and "Traceback" not in result.stderr


@pytest.mark.parametrize("flag", ["--port", "--health-port"])
def test_a_port_in_use_is_refused(flag):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = zooserve("ray", "head", "--port", 0, flag, port, env=TOKEN)
    assert f"cannot listen on 127.0.0.1, port {port}" in result.stderr


def test_a_worker_waits_for_its_head():
    with Server("ray", "worker", "--address", f"127.0.0.1:{free_port()}", env=TOKEN) as node:
        node.wait_for("Waiting for the head")
        assert node.stop() == 0


@pytest.mark.slow
def test_a_node_is_under_the_launchers_guard(head):
    address_of(head)
    assert what_ray_would_do(raylet_of(head).environ()) == CONFINED


@pytest.mark.slow
def test_a_worker_with_another_token_is_refused(head):
    result = zooserve(*worker(head), env={"RAY_AUTH_TOKEN": "another"})
    assert result.returncode == 1 and "another token" in result.stderr


@pytest.mark.slow
def test_a_failed_command_ends_its_node(head):
    script = "import os; print(os.environ['ZOOSERVE_RAY_ADDRESS'], 'given'); exit('why')"
    result = zooserve(*worker(head, sys.executable, "-c", script), env=TOKEN)
    assert f"{address_of(head)} given" in result.stdout
    assert result.returncode == 1 and "ended with exit code 1" in result.stderr
    assert "why\n" in result.stderr


@pytest.mark.slow
def test_a_failed_node_ends_its_command_and_leaves_nothing(head):
    with Server(*worker(head, *SLEEP), env=TOKEN) as node:
        node.wait_for("Asleep")
        processes, raylet = node.descendants(), raylet_of(node)
        home = Path(raylet.environ()["HOME"])
        raylet.kill()
        assert node.process.wait() == 1 and "Ray's raylet ended" in node.output
    eventually(lambda: not running(processes))
    assert not home.exists()
