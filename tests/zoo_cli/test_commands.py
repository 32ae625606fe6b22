"""`predict`, `models` and `loadtest` against the starters."""

import json
import subprocess
import sys

import numpy as np
import pytest

from tests.support import photos
from tests.support.servers import free_port, zooserve
from zoo_cli.main import COMMANDS


@pytest.fixture
def predict(starter_server):
    return lambda *words: zooserve("predict", *words, "--address", starter_server.address)


def answers(result):
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def modules_after(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_help_loads_nothing_heavy_and_the_client_no_framework():
    assert not {"numpy", "grpc", "asyncio"} & modules_after(
        "from zoo_cli.main import cli; cli(['--help'], standalone_mode=False)"
    )
    assert not {"tensorflow", "ray", "cv2"} & modules_after("from zooserve import Client")


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command):
    assert zooserve(command, "--help").stdout.startswith(f"Usage: zooserve {command}")


def test_numbers_columns_and_a_saved_spreadsheet_agree(predict, tmp_path):
    sheet = tmp_path / "people.csv"
    sheet.write_text("\ufeffStaff list\n\nName;years experience\nAda;2,5\n;\nBo;-40\n", "utf-8")
    by_number = answers(predict("salary", 2.5, -40, "--json"))
    assert [it["prediction"] for it in answers(predict("salary", sheet, "--json"))] == [
        it["prediction"] for it in by_number
    ]
    assert answers(predict("salary:1", "yearsexperience=2.5", "--json")) == by_number[:1]
    assert "extrapolated" in by_number[1]["note"]


def test_a_bad_cell_is_named_by_its_row(predict):
    result = predict("salary", 1, 2, "lots")
    assert result.returncode == 1
    assert "row 3" in result.stderr
    assert "'lots'" in result.stderr


def test_two_sentences_or_a_file_of_pairs(predict, tmp_path):
    (tmp_path / "pairs.csv").write_text("a,b\nA cat sleeps,A cat naps\n")
    [pair] = answers(predict("text-similarity", "A cat sleeps", "A cat naps", "--json"))
    assert answers(predict("text-similarity", tmp_path / "pairs.csv", "--json")) == [pair]
    assert pair["score"] > 0.7


def test_one_bad_file_in_a_folder_costs_only_its_own_answer(predict, tmp_path):
    (tmp_path / "a.jpg").write_bytes(photos.encode(photos.quadrants(), "JPEG"))
    (tmp_path / "b.txt").write_text("notes")
    (tmp_path / "c.png").write_bytes(photos.encode(photos.quadrants()))
    (tmp_path / ".DS_Store").touch()
    result = predict("cat-dog", tmp_path, "--json")
    assert result.returncode == 1
    assert ["label" in answer for answer in json.loads(result.stdout)] == [True, False, True]


def test_tensors_come_from_a_numpy_file(predict, tmp_path):
    np.save(tmp_path / "x.npy", np.zeros((2, 28, 28, 1), "float32"))
    [answer] = answers(predict("mnist", tmp_path / "x.npy", "--json"))
    assert np.shape(answer["outputs"]["probabilities"]) == (2, 10)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (("nothing", 5), "the models are: 'cat-dog'"),
        (("salary:2", 5), "no version 2"),
        (("salary", "absent.csv"), "no file called absent.csv"),
        (("mnist", "absent.png"), "no file called absent.png"),
        (("text-similarity", "only one"), "takes two texts"),
    ],
)
def test_a_mistake_is_one_line(predict, words, complaint):
    result = predict(*words)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert complaint in result.stderr


def test_no_server_is_said_plainly():
    result = zooserve("predict", "salary", 5, "--address", f"127.0.0.1:{free_port()}")
    assert "no server answers at 127.0.0.1" in result.stderr


def test_a_zoo_and_its_server_describe_a_model_alike(starter_zoo, starter_server):
    [stored] = answers(zooserve("models", "salary", "--json", "--zoo", starter_zoo))
    [served] = answers(zooserve("models", "salary", "--json", "--address", starter_server.address))
    assert stored | {"state": "available"} == served
    details = zooserve("models", "mnist", "--zoo", starter_zoo).stdout
    assert "pixels: float32 [n,28,28,1]" in details
    assert "on: its rows are independent" in details


def test_loadtest_calls_all_four_and_its_objectives_set_the_exit_code(starter_server):
    options = ("--address", starter_server.address, "--seconds", 2)
    report = answers(zooserve("loadtest", *options, "--p95", 60_000, "--p99", 60_000, "--json"))
    assert report["models"].keys() == {
        "cat-dog",
        "cat-dog-small",
        "mnist",
        "salary",
        "text-similarity",
    }
    for figures in report["models"].values():
        assert figures["failures"] == 0
        assert 0 < figures["p50"] <= figures["p95"] <= figures["p99"]
    missed = zooserve("loadtest", "salary", *options, "--p50", 0.0001)
    assert missed.returncode == 1
    assert "Missed: salary: p50 is" in missed.stdout
