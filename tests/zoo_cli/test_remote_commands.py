"""The commands on a zoo in a real S3 server."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.support.s3 import READER, by_hand, new_zoo_url, s3_server
from tests.support.servers import eventually, serve, zooserve
from tests.support.tables import staff, write_table
from zoo_cli.starters import build_starters
from zoo_store.folders import open_zoo
from zoo_store.version import files_in
from zooserve import Row

pytestmark = pytest.mark.slow

OUTAGE_SECONDS = 10


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    columns = {name: staff(60)[name] for name in ("Years", "Pay")}
    return write_table(tmp_path_factory.mktemp("data") / "pay.csv", columns)


@pytest.fixture(scope="module")
def trained(s3, table):
    """The files of a version that was trained into the bucket."""
    url = new_zoo_url()
    said = succeed("train", "salary", "--data", table, "--target", "Pay", "--zoo", url)
    assert f"Published salary:1 in {url}/salary/1" in said
    version = open_zoo(url).version("salary")
    with version.in_use():
        yield version.path


@pytest.fixture
def url(trained, tmp_path, monkeypatch):
    """A zoo with salary:1, of which this machine has no mirror."""
    monkeypatch.setenv("ZOOSERVE_HOME", str(tmp_path))
    url = new_zoo_url()
    assert f"in {url}/salary/1" in succeed("import", trained, "--name", "salary", "--zoo", url)
    return url


def succeed(*arguments):
    result = zooserve(*arguments)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def upload(folder, url):
    for file in files_in(folder):
        by_hand(url).put(file.relative_to(folder).as_posix(), file)


@contextmanager
def continuous_calls(server):
    """The versions that have answered so far. A failed call is raised on exit."""
    versions, done = [], threading.Event()

    def call():
        with server.client() as client:
            while not done.wait(0.005):
                versions.append(client.predict("salary", Row({"Years": len(versions)})).version)

    with ThreadPoolExecutor(1) as thread:
        calling = thread.submit(call)
        try:
            yield lambda: calling.result() if calling.done() else versions
        finally:
            done.set()
        calling.result()


def test_a_stored_version_is_listed_described_and_scored(url, table):
    assert "stored" in succeed("models", "--zoo", url)
    assert "serving_default" in succeed("models", "salary", "--zoo", url)
    scores = json.loads(succeed("evaluate", "salary", "--data", table, "--zoo", url, "--json"))
    assert scores["r2"] > 0.7


def test_no_call_fails_while_the_store_vanishes_and_returns_with_a_new_version(url, s3, trained):
    with serve(url, "--edge", "--no-cache") as server:
        with continuous_calls(server.wait_until_ready()) as answered:
            eventually(answered)
            s3.kill()
            before = len(answered())
            time.sleep(OUTAGE_SECONDS)
            during = answered()[before:]
            s3.start()
            upload(trained, f"{url}/salary/2")
            eventually(lambda: answered()[-1] == 2, "the new version")
            versions = answered()
        assert set(during) == {1}
        assert versions == sorted(versions)
        assert "out of reach" in server.output


def test_a_plain_saved_model_uploaded_graph_first_serves_once_whole(url, trained):
    def states():
        return [info.state for info in client.models() if info.name == "plain"]

    with (
        serve(url, "--edge", "--no-cache", "--no-compile") as server,
        server.wait_until_ready().client() as client,
    ):
        by_hand(url).put("plain/1/saved_model.pb", trained / "saved_model.pb")
        eventually(lambda: states() == ["failed"], "the half to be refused")
        upload(trained / "variables", f"{url}/plain/1/variables")
        eventually(lambda: states() == ["available"], "the whole to serve")


def test_promote_steers_the_bucket_unless_it_is_read_only(url, trained):
    upload(trained, f"{url}/salary/2")
    promotion = ("promote", "salary", 1, "--label", "stable", "--zoo", url)
    refused = zooserve(*promotion, env=READER)
    assert refused.stderr == f"Error: {url} is read-only with these credentials\n"
    assert open_zoo(url).routing("salary").labels == {}
    succeed(*promotion)
    assert open_zoo(url).routing("salary").labels == {"stable": 1}


def test_starters_are_built_into_the_bucket(s3, monkeypatch):
    monkeypatch.setattr("zoo_training.starters.STARTERS", ("salary",))
    url = new_zoo_url()
    build_starters(open_zoo(url))
    assert open_zoo(url).version("salary").manifest().task == "salary"
