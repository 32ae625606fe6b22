import json
import logging

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zoo_cli.log_format import LogFormat
from zoo_gateway.call_log import CallLog, public_error, request_id
from zoo_gateway.metrics import Metrics
from zoo_gateway.metrics.histogram import Histogram


@pytest.mark.parametrize("as_json", [True, False])
def test_an_exceptions_text_reaches_neither_the_log_nor_the_caller(caplog, as_json):
    try:
        int("".join(["a sec", "ret"]))
    except ValueError as fault:
        error = public_error(fault, "id-1")
    line = LogFormat(as_json).format(caplog.records[0])
    assert "secret" not in line + str(error)
    assert all(part in line for part in ("id-1", "ValueError", __file__))
    assert "id-1" in str(error)
    assert not as_json or json.loads(line)["level"] == "error"


@given(st.one_of(st.none(), st.text(), st.binary()))
def test_a_request_id_is_safe_in_a_header_and_a_log(given_id):
    kept = request_id(given_id)
    assert kept.isascii() and kept.isprintable() and " " not in kept and 0 < len(kept) <= 128


@pytest.mark.parametrize(("every_call", "lines"), [(False, 1), (True, 3)])
def test_the_log_is_quiet_unless_asked(caplog, every_call, lines):
    caplog.set_level(logging.INFO)
    for status in ("OK", "INVALID_ARGUMENT", "INTERNAL"):
        CallLog(every_call).write("id", "m", "Predict", "GRPC", status, 0.001)
    assert len(caplog.records) == lines
    assert caplog.records[-1].status == "INTERNAL"


@given(st.lists(st.integers(0, 5), max_size=30), st.sampled_from([1, 100]))
def test_a_histogram_counts_each_value_at_or_below_each_bound(some, times):
    histogram, values = Histogram([1, 3]), some * times
    for value in values:
        histogram.add(value)
    histogram.add_all(values)
    at_most = [2 * sum(value <= bound for value in values) for bound in (1, 3, 5)]
    assert histogram.count == 2 * len(values)
    assert histogram.read(10) == (
        list(zip(["10", "30", "+Inf"], at_most, strict=True)),
        20 * sum(values),
    )


def test_a_versions_series_end_with_it():
    metrics = Metrics()
    with metrics.watching("m", 7) as meter:
        meter.count_batch([0.001], 0.002)
        assert b'version="7"' in metrics.render()
    assert b'version="7"' not in metrics.render()
    assert b'runtime_latency_count{API="Predict",model_name="m"' in metrics.render()
