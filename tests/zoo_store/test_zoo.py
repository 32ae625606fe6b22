import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from zoo_store.manifest import read_manifest
from zoo_store.version import EXTRAS, REPORT, content_digest
from zoo_store.zoo import Zoo
from zooserve.errors import FailedPrecondition, InvalidInput, NotFound


def publish(zoo, model, content="weights"):
    with zoo.draft() as draft:
        (draft / "saved_model.pb").write_text(content)
        return zoo.publish(model, draft)


def test_runs_at_once_each_get_a_whole_version_of_their_own(tmp_path):
    zoo = Zoo(tmp_path)
    with ThreadPoolExecutor(8) as threads:
        versions = list(threads.map(lambda run: publish(zoo, "m", str(run)), range(24)))
    assert sorted(version.number for version in versions) == list(range(1, 25))
    assert [(it.path / "saved_model.pb").read_text() for it in versions] == list(
        map(str, range(24))
    )


def test_a_failed_run_leaves_nothing(tmp_path):
    zoo = Zoo(tmp_path)
    with pytest.raises(KeyboardInterrupt), zoo.draft() as draft:
        (draft / "saved_model.pb").touch()
        raise KeyboardInterrupt
    assert not draft.exists()
    assert zoo.models() == []


def test_the_draft_of_a_killed_run_is_invisible_and_later_swept(tmp_path):
    script = (
        "import os, pathlib, sys\nfrom zoo_store.zoo import Zoo\n"
        "with Zoo(pathlib.Path(sys.argv[1])).draft() as draft:\n"
        "    (draft / 'half').touch(); os.kill(os.getpid(), 9)"
    )
    run = subprocess.run([sys.executable, "-c", script, tmp_path], check=False)
    assert run.returncode == -signal.SIGKILL
    zoo = Zoo(tmp_path)
    assert zoo.models() == []
    assert list(tmp_path.rglob("half"))
    assert publish(zoo, "m").number == 1
    assert not list(tmp_path.rglob("half"))


def test_versions_are_the_numbered_folders(tmp_path):
    for name in ("00000123", "2", "01", "1", "logs", "²", "3.tmp"):
        (tmp_path / "m" / name).mkdir(parents=True)
    (tmp_path / "m" / "7").touch()
    found = [(version.number, version.path.name) for version in Zoo(tmp_path).versions("m")]
    assert found == [(1, "1"), (2, "2"), (123, "00000123")]


@pytest.mark.parametrize("name", ["", "..", "../up", "a/b", ".hidden", "a b", "a\n", "x" * 101])
def test_a_name_cannot_leave_the_zoo(tmp_path, name):
    with pytest.raises(InvalidInput, match="cannot name a model"):
        publish(Zoo(tmp_path), name)


def test_what_is_missing_is_named_with_what_there_is(tmp_path):
    zoo = Zoo(tmp_path)
    publish(zoo, "mnist")
    with pytest.raises(NotFound, match=r"no model 'minst'.*its models are: mnist"):
        zoo.version("minst")
    with pytest.raises(NotFound, match="no version 2; its versions are: 1"):
        zoo.version("mnist", 2)


def test_digest_and_stamp_follow_the_weights_but_not_the_report(tmp_path):
    version = publish(Zoo(tmp_path), "m")
    path = version.path
    before = content_digest(path), version.stamp()
    (path / EXTRAS).mkdir(parents=True)
    (path / EXTRAS / REPORT).write_text("report")
    (path / ".DS_Store").touch()
    assert (content_digest(path), version.stamp()) == before
    (path / "saved_model.pb").write_text("other weights")
    assert content_digest(path) != before[0]
    assert version.stamp() != before[1]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (json.dumps({"format": 3}), "upgrade zooserve"),
        (json.dumps({"format": 1}), "not a valid manifest"),
        ('{"format": 1, "sig', "not a valid manifest"),
    ],
)
def test_an_unreadable_manifest_says_why(tmp_path, content, complaint):
    (tmp_path / "manifest.json").write_text(content)
    with pytest.raises(FailedPrecondition, match=complaint):
        read_manifest(tmp_path / "manifest.json")
