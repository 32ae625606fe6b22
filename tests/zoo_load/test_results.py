import pytest

from zoo_load.plan import Objectives
from zoo_load.results import Tally


def tally(milliseconds, failures=0):
    made = Tally()
    for value in milliseconds:
        made.add(value, None)
    for _ in range(failures):
        made.add(0.0, RuntimeError("refused"))
    return made


def test_percentiles_keep_fractions_of_a_millisecond_and_ignore_quick_failures():
    found = tally([step / 100 for step in range(101)], failures=500).percentiles()
    assert found == pytest.approx({"p50": 0.5, "p95": 0.95, "p99": 0.99})


def test_each_missed_objective_is_named():
    objectives = Objectives(p50=10, p95=10, p99=10, errors=0.01)
    assert tally([1] * 200, failures=1).misses(objectives) == []
    assert tally([1] * 97 + [50] * 3, failures=2).misses(objectives) == [
        "p99 is 50.00 ms, above 10 ms",
        "2 of 102 calls failed: refused",
    ]


def test_silence_is_a_miss():
    assert Tally().misses(Objectives()) == ["no call was answered"]
