import pickle
import signal
import subprocess
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from msgspec.structs import replace

from tests.support.s3 import OWNER, READER, by_hand, new_zoo_url, s3_server
from tests.support.servers import free_port
from zoo_store.folders import open_zoo
from zoo_store.remote.bucket import Bucket
from zoo_store.remote.mirrors import SPARE_MIRRORS
from zoo_store.routing import Routing
from zoo_store.version import EXTRAS, MANIFEST, files_in
from zoo_store.zoo import ReadOnlyZoo
from zooserve.errors import InvalidInput, NotFound, PermissionDenied, Unavailable

pytestmark = pytest.mark.slow

KILLED_PUBLISHER = """
import os, sys
from zoo_store.folders import open_zoo
from zoo_store.remote.bucket import Bucket

upload = Bucket.upload
Bucket.upload = lambda *arguments: (upload(*arguments), os.kill(os.getpid(), 9))
zoo = open_zoo(sys.argv[1])
with zoo.draft() as draft:
    (draft / "half").touch()
    (draft / "saved_model.pb").touch()
    zoo.publish("m", draft)
"""


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def url(s3, tmp_path, monkeypatch):
    monkeypatch.setenv("ZOOSERVE_HOME", str(tmp_path))
    return new_zoo_url()


def model_files(mark):
    return {"saved_model.pb": b"graph %d" % mark, "variables/data": b"weights %d" % mark}


def publish(url, files, model="m"):
    zoo = open_zoo(url)
    with zoo.draft() as draft:
        for name, content in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)
        return zoo.publish(model, draft)


def contents(version):
    with version.in_use():
        files = files_in(version.path)
        return {str(file.relative_to(version.path)): file.read_bytes() for file in files}


def keys(url):
    return {it["path"] for it in by_hand(url).list().collect()}


def numbers(url):
    return [version.number for version in open_zoo(url).versions("m")]


def pin(routing):
    return replace(routing, pinned=1)


def test_what_is_published_is_read_back_from_tf_servings_layout(url):
    files = {"variables/large": bytes(11 << 20), "assets/é #1 %41+[x].txt": b"odd", "empty": b""}
    publish(url, files)
    version = open_zoo(url + "/").version("m")
    assert open_zoo(url).models() == ["m"]
    assert version.location == f"{url}/m/1"
    assert contents(version) == files
    assert keys(url) >= {f"m/1/{name}" for name in files}


def test_a_look_at_every_model_is_one_request_and_downloads_nothing(url, monkeypatch):
    for model in "abc":
        publish(url, {f"{EXTRAS}/{MANIFEST}": b'{"format": 1, "signatures": {}}'}, model)
        open_zoo(url).steer(model, pin)
    zoo = open_zoo(url)

    def look():
        versions = [zoo.version(model) for model in zoo.models()]
        return [(it.stamp(), it.manifest().format, zoo.routing(it.model).pinned) for it in versions]

    first, requests = look(), []
    monkeypatch.setattr("zoo_store.remote.zoo._LISTING_SECONDS", 600)
    entries = Bucket.entries
    monkeypatch.setattr(Bucket, "entries", lambda it: requests.append("list") or entries(it))
    monkeypatch.delattr(Bucket, "read")
    monkeypatch.delattr(Bucket, "stream")
    assert look() == first
    assert requests == ["list"]
    assert not zoo.version("a").path.exists()


def test_publishers_at_once_each_get_a_whole_version_of_their_own(url):
    with ThreadPoolExecutor(8) as threads:
        versions = list(threads.map(lambda run: publish(url, model_files(run)), range(16)))
    assert sorted(it.number for it in versions) == numbers(url) == list(range(1, 17))
    assert [contents(it) for it in versions] == [model_files(run) for run in range(16)]


def test_what_a_killed_publisher_left_is_invisible_and_later_swept(url, monkeypatch):
    publish(url, model_files(1))
    run = subprocess.run([sys.executable, "-c", KILLED_PUBLISHER, url], check=False)
    assert run.returncode == -signal.SIGKILL
    assert numbers(url) == [1]
    assert contents(publish(url, model_files(3))) == model_files(3)
    assert "m/2/half" in keys(url)
    monkeypatch.setattr("zoo_store.remote.zoo._ABANDONED_AFTER", timedelta(0))
    publish(url, model_files(4))
    assert numbers(url) == [1, 3, 4]
    assert not [key for key in keys(url) if key.startswith("m/2/")]


def test_no_change_of_routing_is_lost_to_another(url):
    publish(url, model_files(1))

    def count(_):
        return open_zoo(url).steer("m", lambda it: replace(it, pinned=(it.pinned or 0) + 1)).pinned

    with ThreadPoolExecutor(6) as threads:
        assert sorted(threads.map(count, range(24))) == list(range(1, 25))
    assert open_zoo(url).routing("m") == Routing(pinned=24)
    assert publish(url, model_files(2)).number == 25


def test_read_only_credentials_read_and_are_refused_every_write(url, monkeypatch):
    publish(url, model_files(1))
    before = keys(url)
    for name, value in READER.items():
        monkeypatch.setenv(name, value)
    zoo = open_zoo(url)
    assert contents(zoo.version("m")) == model_files(1)
    for write in (
        lambda: zoo.steer("m", pin),
        lambda: zoo.remove(zoo.version("m")),
        lambda: zoo.draft().__enter__(),
    ):
        with pytest.raises(ReadOnlyZoo, match="is read-only"):
            write()
    assert keys(url) == before


def test_a_version_uploaded_by_hand_needs_no_marker(url, s3):
    for folder in ("m/007", "m/007/assets", "m/007/variables"):
        s3.add_folder(f"{url}/{folder}")
    stamps = set()
    for name, content in model_files(7).items():
        by_hand(url).put(f"m/007/{name}", content)
        stamps.add(open_zoo(url).version("m", 7).stamp())
    assert len(stamps) == 2
    assert contents(open_zoo(url).version("m")) == model_files(7)
    assert publish(url, model_files(8)).number == 8


def test_a_version_written_again_never_reuses_old_files(url):
    old = publish(url, model_files(1))
    assert contents(old) == model_files(1)
    assert open_zoo(url).remove(old)
    new = publish(url, model_files(2))
    assert new.number == old.number
    assert new.stamp() != old.stamp()
    assert contents(new) == model_files(2)


def test_a_version_that_changes_after_it_was_listed_is_not_mirrored(url):
    version = publish(url, model_files(1))
    by_hand(url).put("m/1/variables/data", b"weights 2")
    with pytest.raises(Unavailable, match="changed while it was being read"):
        contents(version)
    assert not version.path.exists()


def test_a_version_travels_without_credentials_to_a_machine_with_another_cache(url, monkeypatch):
    version = publish(url, model_files(1))
    parcel = pickle.dumps(version)
    assert not [value for value in OWNER.values() if value.encode() in parcel]
    elsewhere = version.path.parents[2] / "elsewhere"
    monkeypatch.setenv("ZOOSERVE_HOME", str(elsewhere))
    arrived = pickle.loads(parcel)
    assert arrived.path.is_relative_to(elsewhere)
    assert arrived.stamp() == version.stamp()
    assert contents(arrived) == model_files(1)


def test_idle_mirrors_are_swept_and_one_in_use_is_spared(url):
    first = publish(url, model_files(0))
    with first.in_use():
        for mark in range(1, SPARE_MIRRORS + 4):
            contents(publish(url, model_files(mark)))
        assert len(list(first.path.parent.glob("[!.]*"))) == SPARE_MIRRORS + 1
        assert (first.path / "saved_model.pb").read_bytes() == b"graph 0"
        assert not open_zoo(url).remove(first)
    assert open_zoo(url).remove(first)
    assert not [key for key in keys(url) if key.startswith("m/1/")]


def test_a_missing_bucket_or_prefix_is_not_an_empty_zoo(url):
    with pytest.raises(NotFound, match="there is no zoo at"):
        open_zoo(url).models()
    with pytest.raises(NotFound, match="there is no bucket absent"):
        open_zoo("s3://absent/zoo").models()


@pytest.mark.parametrize(
    ("variable", "value", "failure"),
    [
        ("AWS_ACCESS_KEY_ID", "hush-id", PermissionDenied),
        ("AWS_SECRET_ACCESS_KEY", "hush-secret", PermissionDenied),
        ("AWS_SESSION_TOKEN", "hush-token", PermissionDenied),
        ("AWS_SESSION_TOKEN", "hush-token\n", InvalidInput),
        ("AWS_ENDPOINT_URL", "http://me:hush@127.0.0.1:{port}", Unavailable),
        ("AWS_ENDPOINT_URL", "127.0.0.1:{port}", InvalidInput),
    ],
)
def test_a_failure_names_no_secret(url, monkeypatch, capfd, variable, value, failure):
    monkeypatch.setenv(variable, value.format(port=free_port()))
    with pytest.raises(failure) as caught:
        open_zoo(url).versions("m")
    told = "".join(traceback.format_exception(caught.value)) + capfd.readouterr().err
    assert not [secret for secret in ("hush", *OWNER.values()) if secret in told]


def test_a_store_that_hangs_is_unavailable(url, s3):
    s3.process.send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(Unavailable, match="out of reach"):
            open_zoo(url).models()
    finally:
        s3.process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("address", ["gs://b/z", "s3://", "s3://me:hush@b/z", "s3://b/../z"])
def test_a_wrong_address_is_refused_without_being_repeated(s3, address):
    with pytest.raises(InvalidInput, match="must be s3://BUCKET/PREFIX") as caught:
        open_zoo(address)
    assert "hush" not in str(caught.value)
