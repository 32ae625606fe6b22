"""Two gateways on a cluster of two nodes, under calls that must all succeed."""

import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import numpy as np
import psutil
import pytest

from tests.support.s3 import new_zoo_url, s3_server
from tests.support.servers import eventually, running, serve, zooserve
from zoo_runtime.machine import core_count
from zoo_workers.cluster.launcher import LocalRay
from zooserve import Batch, Row

pytestmark = pytest.mark.slow

MODEL = "cat-dog"
needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")


@pytest.fixture
def cluster(confined_ray):
    with closing(LocalRay()) as cluster:
        cluster.add_node()
        yield cluster


@pytest.fixture
def zoo(starter_zoo, tmp_path):
    for number in ("1", "2"):
        shutil.copytree(starter_zoo / MODEL / "1", tmp_path / MODEL / number)
    steer(tmp_path, "promote", MODEL, 1)
    return tmp_path


def steer(zoo, *command):
    result = zooserve(*command, "--zoo", zoo)
    assert result.returncode == 0, result.stderr


def actors(cluster, title):
    """The processes of that name, by the `raylet` of their node."""

    def is_named(process, word):
        try:
            return word in " ".join(process.cmdline())
        except psutil.NoSuchProcess:
            return False

    nodes = [
        it for it in psutil.Process().children(recursive=True) if is_named(it, "raylet/raylet")
    ]
    return {
        process: node
        for node in nodes
        if is_named(node, cluster.driver_settings["RAY_TMPDIR"])
        for process in running(node.children())
        if is_named(process, f"ray::{title}")
    }


def cpu_seconds(replica):
    return sum(replica.cpu_times()[:2])


def all_work(seconds_before):
    """Whether each replica has done a real share of the work since, which no idle one would."""
    gains = [cpu_seconds(replica) - before for replica, before in seconds_before.items()]
    return min(gains) > max(2, max(gains) / 4)


@contextmanager
def calling(server, threads, rows, pause):
    """Yields the list of the versions that answered. Raises on exit if any call failed."""
    photos = Batch({"pixels": np.zeros((rows, 224, 224, 3), np.uint8)})
    versions, finished = [], threading.Event()

    def keep_calling():
        while not finished.wait(pause):
            versions.append(client.predict(MODEL, photos).version)

    with server.client() as client, ThreadPoolExecutor(threads) as pool:
        callers = [pool.submit(keep_calling) for _ in range(threads)]
        try:
            eventually(lambda: versions or callers[0].done(), "a first answer")
            yield versions
        finally:
            finished.set()
            for caller in callers:
                caller.result()


def test_two_gateways_share_replicas_that_follow_load_and_promotions(cluster, zoo):
    def replicas(version):
        return actors(cluster, f"ServeReplica:{MODEL}-{version}")

    options = ("--ray-address", cluster.address(), "--no-cache")
    with ExitStack() as stack:
        first, second = (
            stack.enter_context(serve(zoo, *options, env=cluster.driver_settings)) for _ in range(2)
        )
        first.wait_until_ready(), second.wait_until_ready()
        answers = stack.enter_context(calling(first, threads=1, rows=1, pause=0.2))
        assert len(replicas(1)) == 1

        with calling(second, threads=1, rows=1, pause=0.2) as other_answers:
            with calling(first, threads=2 * core_count(), rows=16, pause=0):
                eventually(lambda: len(set(replicas(1).values())) == 2, "a replica on each node")
                before = {it: cpu_seconds(it) for it in replicas(1)}
                eventually(lambda: all_work(before), "both replicas to take calls")

            [registry] = actors(cluster, "RegistryActor")
            registry.kill()
            eventually(lambda: len(replicas(1)) == 1, "the idle replica to go")
            assert replicas(1).keys() < before.keys()

            steer(zoo, "promote", MODEL, 2)
            eventually(lambda: answers[-1] == other_answers[-1] == 2, "both to serve version 2")
            assert answers == sorted(answers)
            assert other_answers == sorted(other_answers)
            eventually(lambda: not replicas(1), "version 1 to be removed")
            shared = replicas(2)
            assert len(shared) == 1

        with serve(zoo, *options, env=cluster.driver_settings) as third:
            assert third.wait_until_ready().stop() == 0
        second.process.kill()
        count = len(answers)
        eventually(lambda: len(answers) > count + 10, "more answers")
        assert replicas(2) == shared

        steer(zoo, "rollback", MODEL)
        eventually(lambda: answers[-1] == 1, "version 1 to return")
        eventually(lambda: not replicas(2), "the killed gateway's lease to run out")
        assert "Traceback" not in first.output


def test_a_reservation_that_no_node_can_meet_is_a_clear_failure(zoo, confined_ray):
    steer(zoo, "scale", MODEL, "--cpus", 4000)
    with serve(zoo, "--no-cache") as server:
        server.wait_for(r"it needs 1 × \(4000 CPUs and 0 GPUs\), which the cluster cannot give")
        steer(zoo, "scale", MODEL, "--cpus", 0.5)
        eventually(lambda: server.wait_until_ready().http.get("/readyz").status_code == 200)


@needs_proc
def test_a_zoo_that_the_nodes_cannot_reach_is_a_clear_failure(zoo, confined_ray):
    with closing(LocalRay()) as cluster:
        options = ("--ray-address", cluster.address(), "--no-cache")
        # This path leads to the zoo for the gateway alone.
        with serve("/proc/self/cwd", *options, env=cluster.driver_settings, cwd=zoo) as server:
            server.wait_for("the node of its replica cannot read it")


@needs_proc
def test_a_replica_fetches_a_remote_version_for_itself(starter_zoo, tmp_path, confined_ray):
    (tmp_path / "s3").mkdir()
    with s3_server(tmp_path / "s3"), closing(LocalRay()) as cluster:
        steer(url := new_zoo_url(), "import", starter_zoo / "salary/1", "--name", "salary")
        options = ("--ray-address", cluster.address(), "--no-cache")
        own_cache = {"ZOOSERVE_HOME": str(tmp_path / "gateway")}
        with serve(url, *options, env=cluster.driver_settings | own_cache) as server:
            client = server.wait_until_ready().client()
            assert client.predict("salary", Row({"YearsExperience": 5})).result > 0
            [replica] = actors(cluster, "ServeReplica:salary")
            # Its successor cannot then be reading the gateway's copy.
            [copy] = (tmp_path / "gateway").rglob("*.tflite")
            copy.unlink()
            replica.kill()
            assert client.predict("salary", Row({"YearsExperience": 5})).result > 0
