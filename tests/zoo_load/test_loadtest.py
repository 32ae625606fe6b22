"""`zooserve loadtest` against mocks. A busy machine is slower, so bounds are on the other side."""

import collections
import itertools
import json
import shutil
import signal
import threading
import time

import httpx
import numpy as np
import pytest
import trustme
from click.testing import CliRunner

from tests.support.mock_model import MockModel
from tests.support.servers import PATIENCE, Server, eventually, free_port, running, serve, zooserve
from zoo_cli.commands.loadtest import command
from zoo_load.inputs.feed import FAVOURITES
from zooserve.errors import Unavailable

LAX = ("--p95", 60_000, "--p99", 60_000)


def loadtest(server, *options, seconds=1, code=0):
    where = ("--address", server.address)
    result = zooserve("loadtest", *where, "--seconds", seconds, "--json", *LAX, *options)
    assert result.returncode == code, result.stdout + result.stderr
    return json.loads(result.stdout)


def taking(seconds):
    def answer(x):
        time.sleep(seconds)
        return x

    return answer


def test_ten_users_on_a_100_ms_model_give_about_100_calls_a_second():
    with MockModel(taking(0.1)) as mock:
        figures = loadtest(mock, "--users", 10, seconds=2)["models"]["mock"]
    assert mock.most_in_flight == 10
    assert figures["p50"] >= 99.9
    assert figures["calls/s"] <= 105
    # Little's law, which holds however slow the machine is.
    assert figures["calls/s"] * figures["p50"] / 1000 == pytest.approx(10, rel=0.4)


def test_a_stall_shows_in_the_p99_at_a_fixed_rate():
    calls = itertools.count()

    def stall_once(x):
        time.sleep(2 * (next(calls) == 150))
        return x

    # One user sees one slow call in 600, so only the wait of those due meanwhile can show it.
    with MockModel(stall_once) as mock:
        report = loadtest(mock, "--rate", 200, "--users", 1, "--p99", 1500, seconds=3, code=1)
    figures = report["models"]["mock"]
    assert figures["p99"] > 1500
    assert figures["calls"] + figures["unsent"] >= 0.95 * 200 * report["seconds"]
    assert any("raise --users" in caveat for caveat in report["caveats"])


def test_a_mix_has_its_weights_and_its_share_of_repeats(tmp_path):
    files = ("--report", tmp_path / "r.json", "--report", tmp_path / "r.html")
    with MockModel(names=("a", "b", "c"), site="cloud") as mock:
        report = loadtest(mock, "a=4", "b", "--users", 16, "--repeat", 0.5, *files)
    calls = collections.Counter(model for model, _ in mock.seen)
    noise = 3 / calls["a"] ** 0.5
    assert calls.keys() == {"a", "b"}
    assert calls["a"] / calls.total() == pytest.approx(0.8, abs=noise)
    figures = report["models"]["a"]
    assert figures["repeated_share"] == pytest.approx(0.5, abs=3 / figures["calls"] ** 0.5)
    assert (
        0 <= (figures["repeated_share"] - figures["hit_rate"]) * figures["calls"] < FAVOURITES + 1
    )
    assert figures["cloud_share"] == 1
    assert json.loads((tmp_path / "r.json").read_text()) == report
    assert "Every objective was met." in (tmp_path / "r.html").read_text()


def test_a_changing_answer_fails_the_test_whatever_errors_are_allowed():
    calls = itertools.count()
    with MockModel(lambda x: x + next(calls)) as mock:
        report = loadtest(mock, "--repeat", 1, "--errors", 1, code=1)
    assert list(report["models"]["mock"]["errors"]) == [
        "version 1 gave one input two values of 'y'"
    ]


def test_processes_share_the_users_and_never_send_the_same_input():
    with MockModel(taking(0.05)) as mock:
        report = loadtest(mock, "--processes", 2, "--users", 24)
    assert len(report["generator_cpu"]) == 2
    assert 12 < mock.most_in_flight <= 24
    assert len(set(mock.seen)) == len(mock.seen) >= report["models"]["mock"]["calls"]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (("--web-port", "1"), "--web-port needs --web"),
        (("--web", "--search"), "cannot be used together"),
        (("--worker", "127.0.0.1", "--users", "3"), "give it no --users"),
        (("a=0",), "must be a number above 0"),
        (("--rate", "nan"), "not a finite number"),
        (("--data", "rows.csv"), "name the models"),
        (("--protocol", "rest"), "--rest-address"),
        (("--report", "report.pdf"), "must end in .html or .json"),
    ],
)
def test_a_mistaken_option_is_named(options, complaint):
    address = f"127.0.0.1:{free_port()}"
    result = CliRunner().invoke(command, options, env={"ZOOSERVE_ADDRESS": address})
    assert result.exit_code == 2
    assert complaint in result.output


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (("mock", "--api", "tf-serving"), "cannot describe its models"),
        (("mock", "--data", "absent.npz", "--processes", 2), "absent.npz does not exist"),
        (("--accuracy", 0.9), "needs --data"),
    ],
)
def test_a_plan_that_cannot_run_is_one_line(options, complaint):
    with MockModel() as mock:
        result = zooserve("loadtest", "--address", mock.address, *options)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert complaint in result.stderr


@pytest.mark.slow
def test_the_labels_of_the_data_give_an_accuracy(tmp_path):
    np.savez(tmp_path / "rows.npz", x=np.eye(4, dtype="float32"), labels=[0, 1, 2, 0])
    with MockModel() as mock:
        report = loadtest(mock, "mock", "--data", tmp_path / "rows.npz", "--accuracy", 0.9, code=1)
    figures = report["models"]["mock"]
    assert figures["accuracy"] == pytest.approx(0.75, abs=4 / figures["calls"])


@pytest.mark.slow
def test_the_search_stays_under_what_the_server_can_take():
    turn = threading.Lock()

    def one_at_a_time(x):
        if not turn.acquire(blocking=False):
            raise Unavailable("overloaded")
        time.sleep(0.05)
        turn.release()
        return x

    with MockModel(one_at_a_time) as mock:
        search = loadtest(mock, "--search", "--rate", 8)["search"]
    assert len(set(mock.seen)) == len(mock.seen)
    assert search["highest_rate"] == max(it["rate"] for it in search["steps"] if not it["misses"])
    assert search["highest_rate"] <= 20


@pytest.mark.slow
def test_workers_join_a_master_and_end_with_it():
    port = ("--master-port", free_port())
    with (
        MockModel() as mock,
        Server("loadtest", "--worker", "127.0.0.1", *port) as one,
        Server("loadtest", "--worker", "127.0.0.1", *port) as other,
    ):
        report = loadtest(mock, "--master", *port, "--expect-workers", 2, "--rate", 40, seconds=2)
        assert [worker.process.wait(PATIENCE) for worker in (one, other)] == [0, 0]
    figures = report["models"]["mock"]
    assert len(report["generator_cpu"]) == 2
    assert figures["calls"] + figures["unsent"] >= 40 * report["seconds"] - 4
    assert len(set(mock.seen)) == len(mock.seen)


@pytest.mark.slow
@pytest.mark.parametrize("processes", [1, 2])
def test_the_web_ui_starts_and_stops_runs_against_its_own_server(processes):
    options = ("--web", "--web-port", 0, "--processes", processes, *LAX)
    with (
        MockModel(taking(0.01)) as mock,
        Server("loadtest", "--address", mock.address, *options) as test,
    ):
        url = test.wait_for(r"(http://127\.0\.0\.1:\d+)\.")[1]
        workers = test.descendants()
        with httpx.Client(base_url=url, timeout=PATIENCE, trust_env=False) as ui:
            assert mock.address in ui.get("/").text
            form = {"user_count": 4, "spawn_rate": 4, "host": mock.address}
            elsewhere = form | {"host": f"127.0.0.1:{free_port()}"}
            assert not ui.post("/swarm", data=elsewhere).json()["success"]
            assert ui.post("/swarm", data=form).json()["success"]
            eventually(lambda: ui.get("/stats/requests").json()["stats"][0]["num_requests"] > 400)
            assert ui.post("/stop").json()["success"]
            test.wait_for("Every objective was met")
            assert ui.post("/swarm", data=form).json()["success"]
            calls = len(mock.seen)
            eventually(lambda: len(mock.seen) > calls + 400)
        test.process.send_signal(signal.SIGINT)
        assert test.process.wait(PATIENCE) == 0
        assert test.output.count("Every objective was met") == 2
    assert len(set(mock.seen)) == len(mock.seen)
    assert not running(workers)


@pytest.mark.slow
@pytest.mark.parametrize("api", ["zooserve", "tf-serving", "open-inference"])
@pytest.mark.parametrize("over_rest", [False, True])
def test_every_protocol_gets_right_answers_from_the_starters(starter_server, api, over_rest):
    rest = ("--rest-address", starter_server.url.removeprefix("http://")) * over_rest
    models = ("mnist", "salary", "text-similarity")
    report = loadtest(starter_server, *models, "--api", api, "--repeat", 0.5, *rest)
    assert [figures["failures"] for figures in report["models"].values()] == [0, 0, 0]


@pytest.mark.slow
def test_keys_and_certificates_reach_every_process_and_protocol(starter_zoo, tmp_path):
    shutil.copytree(starter_zoo / "salary", tmp_path / "zoo" / "salary")
    authority, ca, pem = trustme.CA(), tmp_path / "ca.pem", tmp_path / "identity.pem"
    authority.cert_pem.write_to_path(ca)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    both = ("--api-key", "a-key-for-this-test", "--tls-cert", pem, "--tls-key", pem)
    with serve(tmp_path / "zoo", "--edge", "--no-cache", *both, "--tls-client-ca", ca) as server:
        rest = server.wait_until_ready().url.removeprefix("https://")
        client = (*both, "--tls-ca", ca)
        for options in (("--processes", 2), ("--rest-address", rest)):
            report = loadtest(server, *client, *options)
            assert report["models"]["salary"]["failures"] == 0
            assert "a-key-for-this-test" not in str(report)
        answer = zooserve("predict", "salary", 5, "--address", server.address, *client)
        assert float(answer.stdout) > 0
