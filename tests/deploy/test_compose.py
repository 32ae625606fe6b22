"""compose.yaml as it is written, and its services run from the replayed images."""

import json
import re
import shutil

import httpx
import pytest
import redis

from tests.support import photos
from tests.support.compose import Project, services
from tests.support.containers import Machine
from tests.support.images import CHECKOUT
from tests.support.servers import PATIENCE, eventually
from zooserve import Client, Image, Row, TextPair
from zooserve.errors import InvalidInput, ZooserveError

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1500), pytest.mark.usefixtures("tools")]

CORE = {"keys", "zoo", "redis", "ray-head", "ray-worker", "gateway"}
MONITORING = CHECKOUT / "deploy/monitoring"
ROW = Row({"YearsExperience": 5})
PHOTO = Image(photos.encode(photos.quadrants(), "JPEG"))


@pytest.fixture(scope="module")
def project(tmp_path_factory, images, starter_zoo, confined_ray):
    with Machine(tmp_path_factory.mktemp("compose")) as machine:
        # The job is left one starter to build, since all of them would take minutes.
        without_salary = shutil.ignore_patterns("salary")
        shutil.copytree(
            starter_zoo, machine.volume("zoo"), ignore=without_salary, dirs_exist_ok=True
        )
        yield Project(machine, images)


def connect(project, service, key="api"):
    return Client(project.up(service).address(8500), key=project.key(key), timeout=PATIENCE)


@pytest.mark.parametrize(
    ("profiles", "added"),
    [
        ((), set()),
        (("locust",), {"locust"}),
        (("edge",), {"bundle", "edge"}),
        (("monitoring",), {"prometheus", "grafana"}),
    ],
)
def test_compose_accepts_each_profile(profiles, added):
    assert services(*profiles).keys() == CORE | added


def test_only_servers_and_web_pages_are_published_and_on_loopback():
    published = {
        (name, port["host_ip"])
        for name, service in services("*").items()
        for port in service.get("ports", [])
    }
    assert published == {(it, "127.0.0.1") for it in ("gateway", "edge", "locust", "grafana")}


def test_mounted_files_exist():
    volumes = [it for service in services("*").values() for it in service["volumes"]]
    files = [CHECKOUT / it["source"] for it in volumes if it["type"] == "bind"]
    assert files and all(it.exists() for it in files)


def test_keys_differ_and_are_made_once(project):
    def keys():
        project.run("keys")
        return [project.key(it) for it in ("admin", "api", "grafana", "ray", "redis")]

    first = keys()
    assert len(set(first)) == 5 and min(map(len, first)) == 64
    assert keys() == first


def test_the_gateway_answers_those_who_have_the_key(project):
    with connect(project, "gateway") as client:
        assert 50_000 < client.predict("salary", ROW).result < 100_000
        assert client.predict("cat-dog", PHOTO).result.label in ("cat", "dog")
        assert client.predict("text-similarity", TextPair("a cat", "a cat")).result > 0.99
    stranger = Client(project.up("gateway").address(8500))
    with stranger, pytest.raises(ZooserveError, match="key"):
        stranger.predict("salary", ROW)


def test_replicas_run_on_the_worker_alone(project):
    project.up("gateway")
    hosts = [it for it in ("ray-head", "ray-worker", "gateway") if project.up(it).replicas()]
    assert hosts == ["ray-worker"]


def test_redis_is_used_bounded_and_closed_to_strangers(project):
    with connect(project, "gateway") as client:
        client.predict("cat-dog", Image(photos.encode(photos.quadrants(), "PNG")))
    port = project.up("redis").ports[6379]
    with redis.Redis("127.0.0.1", port, password=project.key("redis")) as cache:
        eventually(cache.dbsize, "an answer in Redis")
        memory = cache.info("memory")
    assert (memory["maxmemory"], memory["maxmemory_policy"]) == (256 << 20, "allkeys-lru")
    with redis.Redis("127.0.0.1", port) as stranger, pytest.raises(redis.AuthenticationError):
        stranger.ping()


def test_the_edge_answers_from_its_bundle_and_asks_the_gateway_for_the_rest(project):
    project.up("gateway")
    project.run("bundle")  # as every later `up` does again
    with connect(project, "edge") as client:
        assert client.predict("salary", ROW).answered_by == "edge"
        assert client.predict("text-similarity", TextPair("a", "b")).answered_by == "cloud"


def test_locust_serves_its_page(project):
    page = httpx.get(f"http://{project.up('locust').address(8089)}", trust_env=False)
    assert "Locust" in page.text


def test_every_query_of_the_dashboard_draws_what_its_legend_names(project):
    dashboard = json.loads((MONITORING / "dashboards/zooserve.json").read_text())
    with connect(project, "gateway") as client:
        client.predict("cat-dog", PHOTO)
        with pytest.raises(InvalidInput):
            client.predict("cat-dog", Image(b"no picture"))
    server = project.up("prometheus")

    def series(query):
        query = query.replace("$model", ".*").replace("$__rate_interval", "5m")
        url = f"http://{server.address(9090)}/api/v1/query"
        reply = httpx.get(url, params={"query": query}, trust_env=False).raise_for_status()
        return [it["metric"] for it in reply.json()["data"]["result"]]

    eventually(lambda: series("count_over_time(up[5m]) > 1"), "two scrapes, which a rate needs")
    assert series("min_over_time(up[5m]) == 1"), "a scrape failed"
    for target in (it for panel in dashboard["panels"] for it in panel["targets"]):
        named = set(re.findall(r"{{(\w+)}}", target["legendFormat"]))
        drawn = series(target["expr"])
        assert any(named <= labels.keys() for labels in drawn), target
