"""The chart's pods, run from the replayed image."""

import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Event

import httpx
import pytest

from tests.support.chart import Release, passes, wait_until_ready
from tests.support.containers import new_ports
from tests.support.name_server import name_server
from tests.support.s3 import new_zoo_url, s3_server
from tests.support.servers import PATIENCE, eventually
from zooserve import Client, Row

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1500), pytest.mark.usefixtures("tools")]

ANY_LATENCY = ["--p50", 60_000, "--p95", 60_000, "--p99", 60_000]
YEARS = count(1)


def predict(client):
    """Never the same row twice, so that no cache answers."""
    return client.predict("salary", Row({"YearsExperience": next(YEARS) / 1000}))


def test_a_ray_cluster_serves_what_a_job_trains_into_a_bucket(machine, images, confined_ray):
    rows = "".join(f"{years},{30_000 + 1000 * years}\n" for years in range(40))
    (machine.volume("data") / "pay.csv").write_text(f"YearsExperience,Salary\n{rows}")
    machine.enter_context(s3_server(machine.volume("s3")))
    values = {
        "zoo": {"url": new_zoo_url(), "credentialsSecret": "bucket"},
        "gateway": {"drainDelaySeconds": 0},
        "jobs": {
            "dataClaim": "data",
            "train": {"arguments": ["salary", "--data", "/data/pay.csv"]},
            "loadtest": {"arguments": ["--seconds", 1, "--json", *ANY_LATENCY]},
        },
    }
    bucket = {name: value for name, value in os.environ.items() if name.startswith("AWS_")}
    release = Release(machine, images["full"], values, {"bucket": bucket})
    # Kubernetes starts them in no order.
    training, head, gateway, cache = map(release.start, ["train", "ray-head", "gateway", "redis"])
    gateway.wait_until(lambda: "Waiting for a node that offers CPUs" in gateway.output)
    training.finish()  # on an empty bucket the gateway ends, and here nothing starts it again
    worker = release.start("ray-worker-cpu")
    wait_until_ready(head, worker, gateway, cache)

    # What the operator's init container asks before it lets a worker start.
    # Here the head is on loopback, which Ray would swap for this machine's outward address.
    on_loopback = ("env", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0")
    check = ("ray", "health-check", "--address", "zooserve-head-svc:6379")
    asked = worker.execute(*on_loopback, *check)
    assert asked.returncode == 0, asked.stderr
    gateway.wait_until(lambda: f"Redis at {cache.address(6379)}" in gateway.output)
    load = release.start("loadtest").finish().output
    assert json.loads(load[load.index("{") :])["models"]["salary"]["calls/s"] > 0

    with Client(gateway.address(8500), key=release.keys["api-key"], timeout=PATIENCE) as client:
        assert predict(client).result == pytest.approx(30_000, rel=0.01)
        successor = release.start("ray-worker-cpu", ports=new_ports())
        wait_until_ready(successor)
        worker.process.terminate()
        while worker.process.poll() is None:
            predict(client)
        predict(client)
    assert successor.replicas()
    assert [pod.stop() for pod in (worker, gateway, successor, head)] == [0] * 4


@pytest.mark.skipif(sys.platform != "linux", reason="needs all of 127.0.0.0/8")
def test_one_channel_follows_edge_gateways_as_they_come_and_go(machine, images, starter_zoo):
    zoo = machine.volume("zooserve-zoo")
    shutil.copytree(starter_zoo, zoo, dirs_exist_ok=True)
    values = {
        "ray": {"enabled": False},
        "redis": {"enabled": False},
        "gateway": {"maxConnectionAgeSeconds": 1, "drainDelaySeconds": 3},
    }
    release = Release(machine, images["full"], values)
    assert "All starter models are in" in release.start("init").finish().output
    for model in zoo.glob("[!.]*"):
        if model.name != "salary":
            shutil.rmtree(model)
    first, second, third = pods = [release.start("gateway", f"127.0.0.{n}") for n in (2, 3, 4)]
    wait_until_ready(*pods)
    key, ready, done = release.keys["api-key"], [first.ip, second.ip], Event()

    def was_called(pod):
        headers = {"authorization": f"Bearer {key}"}
        metrics = httpx.get(f"http://{pod.address(8501)}/metrics", headers=headers, trust_env=False)
        return 'zooserve_calls_total{model="salary"' in metrics.raise_for_status().text

    def keep_calling(client):
        while not done.wait(0.01):
            predict(client)

    resolver = machine.enter_context(name_server(ready))
    address = f"dns://{resolver}/zooserve-gateways.test:{first.ports[8500]}"
    with Client(address, key=key, timeout=PATIENCE) as client, ThreadPoolExecutor(1) as thread:
        calling = thread.submit(keep_calling, client)
        try:
            eventually(lambda: calling.done() or (was_called(first) and was_called(second)))
            assert not was_called(third)
            ready.append(third.ip)
            eventually(lambda: calling.done() or was_called(third))
            first.process.terminate()
            eventually(lambda: not passes(first, "readinessProbe"))
            ready.remove(first.ip)
            first.finish()
        finally:
            done.set()
        calling.result()  # no call failed
