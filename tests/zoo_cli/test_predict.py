"""`zooserve predict` against mocks."""

import csv
import itertools
import json
import time

import numpy as np
import pytest

from tests.support.mock_model import MockModel
from tests.support.servers import zooserve
from zoo_cli.asking import target
from zoo_cli.asking.answers import Answers
from zooserve.connection import Connection
from zooserve.errors import Unavailable
from zooserve.v1.tensors import decode_tensors, encode_tensors


def ask(mock, items, write):
    connection = Connection(mock.address)
    with connection.channel() as channel:
        return target.Target(connection, channel, "mock", None).ask(items, write)


def write_number(number, request):
    encode_tensors({"x": np.full((1, 4), number, "float32")}, request.tensors.inputs)


def test_what_an_overloaded_server_refuses_is_sent_again_and_keeps_its_place():
    calls = itertools.count()

    def refuse_most(x):
        if next(calls) % 3:
            raise Unavailable("overloaded")
        return x

    with MockModel(refuse_most) as mock:
        responses = ask(mock, range(12), write_number)
    assert [decode_tensors(it.tensors.outputs)["y"][0, 0] for it in responses] == list(range(12))


def test_a_server_that_stays_overloaded_is_given_up_on():
    def refuse(_):
        raise Unavailable("overloaded")

    with MockModel(refuse) as mock:
        [response] = ask(mock, [1], write_number)
    assert response.error.message == "overloaded"


@pytest.mark.parametrize(("limit", "value"), [("MOST_CALLS", 3), ("MOST_BYTES", 3500)])
def test_inputs_wait_for_earlier_answers(monkeypatch, limit, value):
    monkeypatch.setattr(target, limit, value)
    written, unanswered = [], []

    def write(number, request):
        write_number(number, request)
        request.id = "x" * 1000
        written.append(number)

    def answer(x):
        time.sleep(0.005)
        unanswered.append(len(written) - x[0, 0])
        return x

    with MockModel(answer) as mock:
        assert len(ask(mock, range(20), write)) == 20
    assert max(unanswered) <= 4  # three in flight, and the next one ready


def test_a_cascade_shows_who_answered(tmp_path):
    np.save(tmp_path / "x.npy", np.ones((1, 4), "float32"))
    with MockModel(site="cloud") as mock:
        words = ("predict", "mock", tmp_path / "x.npy", "--address", mock.address)
        assert zooserve(*words).stdout.split()[-1] == "cloud"
        assert json.loads(zooserve(*words, "--json").stdout)[0]["answered_by"] == "cloud"


@pytest.mark.parametrize("text", ["=1+1", "+a", "-a", "@a", "\t=1", '=a";=b\n=c'])
def test_text_in_a_csv_stays_text_and_numbers_stay_numbers(text, capsys):
    Answers([{"input": text, "prediction": -1.5, text: {"a": 1}}], []).print_csv()
    lines = capsys.readouterr().out.splitlines(keepends=True)
    assert list(csv.reader(lines, quoting=csv.QUOTE_NONNUMERIC)) == [
        ["input", "prediction", f"'{text}.a"],
        [f"'{text}", -1.5, 1],
    ]
