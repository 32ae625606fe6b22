"""`zooserve compare`, run as a user would."""

import json
import re

import cv2
import pytest

from tests.support import colour_models
from tests.support.colour_models import CASCADE, LARGE, SMALL, SURE, UNSURE, device, publish
from tests.support.servers import Server, eventually, free_port, running, serve, zooserve


@pytest.fixture(scope="module")
def zoo(tmp_path_factory):
    zoo = tmp_path_factory.mktemp("zoo")
    for name, weights, cascade in (("small", SMALL, CASCADE), ("large", LARGE, None)):
        built = colour_models.build(tmp_path_factory.mktemp(name), weights)
        publish(zoo, name, built, cascade=cascade)
    return zoo


@pytest.fixture
def data(tmp_path):
    """Eight photos that both models get right, two that only the large one does, and a stray."""
    for label, files in (("red", [SURE] * 8 + [b"not a photo"]), ("green", [UNSURE] * 2)):
        (tmp_path / "data" / label).mkdir(parents=True)
        for index, file in enumerate(files):
            (tmp_path / "data" / label / f"{index}.png").write_bytes(file + bytes(10_000))
    return tmp_path / "data"


def column(runs, name):
    """For edge only, cloud only and the cascade."""
    return [run[name] for run in runs]


def test_it_starts_both_sides_and_measures_three_ways(zoo, data, tmp_path):
    links = ("--link", "offline", "--link", "20:100")
    options = ("--zoo", zoo, "--data", data, "--out", tmp_path / "out", "--timed", 5, "--no-ray")
    # A variable meant for the user's own server must not reach those of the comparison.
    result = zooserve("compare", "small", *links, *options, env={"ZOOSERVE_TLS_CERT": "none"})
    assert result.returncode == 0, result.stderr
    assert "4 edge, 1 edge though unsure" in result.stdout
    found = json.loads((tmp_path / "out/compare.json").read_text())
    assert column(found["overall"], "accuracy") == [0.8, 1, 1]
    assert [sent // 10_000 for sent in column(found["overall"], "sent_bytes")] == [0, 10, 2]
    assert (found["unreadable"], found["synthetic"]) == (1, False)
    assert found["edge_megabytes"] > 10
    slowed, offline = (each["runs"] for each in found["links"])
    assert column(slowed, "by_cloud") == [0, 5, 1]
    assert slowed[1]["latency_ms"]["p50"] >= 20
    assert column(offline, "answered") == [5, 0, 5]
    assert cv2.imread(tmp_path / "out/compare.png").std() > 10


@pytest.mark.slow
def test_it_takes_running_servers_and_needs_no_data(zoo, tmp_path):
    proxy = f"127.0.0.1:{free_port()}"
    with serve(zoo, "--edge") as cloud, device(zoo, proxy) as edge:
        sides = (
            "--cloud-address",
            cloud.wait_until_ready().address,
            "--edge-address",
            edge.address,
        )
        options = (
            "--proxy",
            proxy,
            "--cloud-model",
            "large",
            "--link",
            "lan",
            "--out",
            tmp_path,
            "--json",
        )
        result = zooserve("compare", "small", *sides, *options)
        assert result.returncode == 0, result.stderr
        for server in (edge, cloud):
            lookups = re.findall(
                r'lookups_total{.*result="(\w+)".*} [1-9]', server.http.get("/metrics").text
            )
            assert lookups == ["miss"]
    found = json.loads(result.stdout)
    assert (found["synthetic"], found["edge_megabytes"]) == (True, None)
    assert column(found["overall"], "accuracy") == [None] * 3
    cascade = found["overall"][2]
    assert cascade["by_cloud"] == pytest.approx(cascade["photos"] / 10, abs=1)


@pytest.mark.slow
def test_killed_outright_it_leaves_no_process(zoo, data, tmp_path, confined_ray):
    options = ("--zoo", zoo, "--data", data, "--out", tmp_path, "--link", "10000:1")
    with Server("compare", "small", *options) as command:
        command.wait_for("Timing")
        started = command.descendants()
        assert any("raylet" in process.name() for process in started)
        command.process.kill()
        eventually(lambda: not running(started), "the servers to end")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("large",), "large has no counterpart in the cloud"),
        (("absent",), "has no live version of absent"),
        (("--zoo", "no-such-folder"), "there is no zoo at"),
        (("small", "--cloud-address", "nowhere"), "is not HOST:PORT"),
    ],
)
def test_mistakes_are_named(zoo, tmp_path, arguments, words):
    result = zooserve("compare", "--zoo", zoo, "--out", tmp_path, *arguments)
    assert result.returncode != 0
    assert words in result.stderr
    assert "Traceback" not in result.stderr
