"""A server's life: starting, caching, following its zoo, and stopping."""

import re
import shutil
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support.servers import eventually, running, serve, zooserve
from zoo_gateway.cache.private_redis import private_redis
from zoo_workers.cluster.launcher import LocalRay
from zooserve import Row
from zooserve.errors import Unavailable

FIVE_YEARS = Row({"YearsExperience": 5})


@pytest.fixture
def zoo(starter_zoo, tmp_path):
    shutil.copytree(starter_zoo / "salary", tmp_path / "zoo/salary")
    return tmp_path / "zoo"


def private_folders(processes):
    words = [word for process in processes for word in process.cmdline()]
    return {Path(found[0]) for word in words if (found := re.search(r"/tmp/zooserve-\w+", word))}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_however_it_ends_nothing_is_left(zoo, tmp_path, confined_ray, stop):
    home = tmp_path / "home"
    home.mkdir()
    with serve(zoo, env={"HOME": str(home)}) as server:
        assert server.wait_until_ready().client().predict("salary", FIVE_YEARS).result > 0
        processes = server.descendants()
        assert {"raylet", "redis-server"} <= {process.name() for process in processes}
        folders = private_folders(processes)
        assert len(folders) == 2
        server.process.send_signal(stop)
        assert server.process.wait() == (0 if stop == signal.SIGINT else -stop)
        eventually(lambda: not running(processes) and not any(map(Path.exists, folders)))
        assert "Traceback" not in server.output
        assert "INFO" not in server.output
    assert list(home.iterdir()) == []


@pytest.mark.slow
def test_a_killed_replica_is_replaced_and_called_again(zoo, confined_ray):
    def answers():
        with suppress(Unavailable):
            return client.predict("salary", FIVE_YEARS).result

    with serve(zoo, "--no-cache") as server:
        client = server.wait_until_ready().client()
        before = answers()
        [replica] = [it for it in server.descendants() if "ServeReplica" in " ".join(it.cmdline())]
        replica.kill()
        assert eventually(answers) == before
        assert [answers() for _ in range(5)] == [before] * 5


@pytest.mark.slow
def test_it_joins_a_running_cluster_and_leaves_it_running(zoo, confined_ray):
    def replicas():
        own = running(psutil.Process().children(recursive=True))
        return [process for process in own if "ServeReplica:salary" in " ".join(process.cmdline())]

    others = set(replicas())
    cluster = LocalRay()
    try:
        options = ("--ray-address", cluster.address(), "--no-cache")
        for _ in range(2):
            with serve(zoo, *options, env=cluster.driver_settings) as server:
                assert server.wait_until_ready().client().predict("salary", FIVE_YEARS).result > 0
                assert server.descendants() == []
                assert server.stop() == 0
            eventually(lambda: set(replicas()) <= others, "the deployment to be removed")
    finally:
        cluster.close()


async def test_replies_say_which_tier_answered_across_a_restart(zoo):
    async with private_redis() as url:
        for first in ("miss", "redis"):
            with serve(zoo, "--edge", "--always-redis", env={"ZOOSERVE_REDIS": url}) as server:
                client = server.wait_until_ready().client()
                assert "memory, then Redis at" in server.output
                # Many rows, since a busy machine can make a call give up on a healthy Redis.
                rows = [Row({"YearsExperience": years}) for years in range(20)]
                assert first in {client.predict("salary", row).cache for row in rows}
                again = client.predict("salary", FIVE_YEARS)
                assert (again.cache, again.cache_hit) == ("memory", True)
                body = {"signature_name": "raw", "instances": [5]}
                reply = server.http.post("/v1/models/salary:predict", json=body)
                assert reply.headers["zooserve-cache"] == "memory"


def test_a_new_version_takes_over_and_a_damaged_one_does_not_with_no_failed_call(zoo):
    versions, finished = [], threading.Event()

    def keep_calling():
        while not finished.is_set():
            versions.append(client.predict("salary", FIVE_YEARS).version)

    with serve(zoo, "--edge", "--no-cache") as server, ThreadPoolExecutor() as threads:
        client = server.wait_until_ready().client()
        calling = threads.submit(keep_calling)
        try:
            shutil.copytree(zoo / "salary/1", zoo / "salary/2")
            eventually(lambda: client.models("salary")[-1].state == "unloaded")
            shutil.copytree(zoo / "salary/1", zoo / "salary/next")
            (zoo / "salary/next/saved_model.pb").write_bytes(b"damaged")
            (zoo / "salary/next").rename(zoo / "salary/3")
            eventually(lambda: client.models("salary")[0].state == "failed")
        finally:
            finished.set()
        calling.result()
        assert "digest" in zooserve("models", "--address", server.address).stdout
    assert versions == sorted(versions)
    assert set(versions) == {1, 2}


def test_an_empty_zoo_is_live_but_not_ready(tmp_path):
    with serve(tmp_path, "--edge") as server:
        http = server.wait_until_ready().http
        assert [http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
        assert "No models yet" in server.output


@pytest.mark.parametrize("flag", ["--port", "--http-port"])
def test_a_taken_port_is_one_clear_line(zoo, flag):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        port = taken.getsockname()[1]
        ports = {"--port": 0, "--http-port": 0, flag: port}
        result = zooserve(
            "serve", "--edge", "--zoo", zoo, *(it for pair in ports.items() for it in pair)
        )
    assert result.returncode == 1
    assert result.stderr == f"Error: cannot listen on 127.0.0.1:{port}: Address already in use\n"


def test_without_the_hub_it_serves_what_it_can_and_finishes_next_time(tmp_path, starter_zoo):
    home = {"ZOOSERVE_HOME": str(tmp_path)}
    offline = {"HF_HOME": str(tmp_path / "empty"), "HF_HUB_CACHE": str(tmp_path / "empty")}
    with serve(None, "--edge", env=home | offline | {"HF_HUB_OFFLINE": "1"}) as server:
        names = [info.name for info in server.wait_until_ready().client().models()]
        assert names == ["mnist", "salary"]
        assert "cannot download" in server.output
        assert "still lacks cat-dog-small and cat-dog and text-similarity" in server.output
    for name in ("cat-dog-small", "text-similarity"):  # saves a minute
        (tmp_path / "zoo" / name).symlink_to(starter_zoo / name)
    result = zooserve("init", env=home)
    assert result.returncode == 0
    assert "[1/1] Building cat-dog" in result.stdout
    assert (tmp_path / "zoo/cat-dog/1/saved_model.pb").exists()
