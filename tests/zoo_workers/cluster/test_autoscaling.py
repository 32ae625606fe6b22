from types import SimpleNamespace

import pytest

from zoo_workers.cluster import autoscaling
from zoo_workers.cluster.autoscaling import BusyMeter, follow_busy_share


@pytest.mark.parametrize(
    ("engine_seconds", "loop_seconds", "share"),
    [(36, 1, 0.9), (2, 8, 0.8), (0, 0.1, 0)],
    ids=["threads", "event loop", "idle"],
)
def test_the_share_is_that_of_the_tighter_limit(monkeypatch, engine_seconds, loop_seconds, share):
    clocks = SimpleNamespace(
        monotonic=iter([0, 10, 20]).__next__, thread_time=iter([0, loop_seconds, 9]).__next__
    )
    monkeypatch.setattr(autoscaling, "time", clocks)
    meter = BusyMeter(threads=4)
    meter.engine_seconds += engine_seconds
    assert [meter.read(), meter.read()] == [{"busy_share": share}, {"busy_share": 0}]


def wanted(*shares):
    metrics = {"busy_share": dict(enumerate(shares))} if shares else None
    return follow_busy_share(SimpleNamespace(aggregated_metrics=metrics, target_num_replicas=5))[0]


def test_busy_replicas_call_for_more_and_idle_ones_for_fewer():
    assert wanted(0.9) > 1
    assert 1 < wanted(0.6, 0.6) < 2
    assert wanted(0.3, 0.2) < 1


def test_nothing_changes_before_the_first_reading():
    assert wanted() == 5
