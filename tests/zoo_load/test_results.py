import html
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zoo_load.latencies import percentiles
from zoo_load.plan import Objectives, Plan
from zoo_load.report.figures import Report, Step
from zoo_load.report.page import render_page
from zoo_load.search import highest_rate
from zoo_load.tallies import Effort, Measurement, Tally, combine
from zoo_load.verdicts import find_caveats, find_misses


def measured(milliseconds, failures=0, *, name="m", error="refused", effort=None, **counts):
    tally = Tally(**counts)
    for value in milliseconds:
        tally.add_answer(value, 0)
    for _ in range(failures):
        tally.add_failure(error, 0)
    return Measurement(1.0, {name: tally}, [effort or Effort()])


@given(st.lists(st.floats(0.01, 30_000), min_size=1, max_size=300), st.integers(0, 300))
def test_percentiles_are_exact_at_any_scale_however_workers_share_the_calls(values, cut):
    whole = combine([measured(values[:cut], failures=3), measured(values[cut:])])
    exact = [sorted(values)[math.ceil(rank * len(values) / 100) - 1] for rank in (50, 95, 99)]
    assert np.allclose(list(percentiles(whole.tallies["m"].latencies).values()), exact, rtol=0.0011)
    assert whole.tallies["m"].calls == len(values) + 3


def test_each_missed_objective_is_named():
    objectives = Objectives(p50=10, p95=10, p99=10, errors=0.01, accuracy=0.9)
    assert find_misses(measured([1] * 200, failures=1), objectives) == []
    bad = measured([1] * 97 + [50] * 3, failures=2, unsent=98, labelled=10, agreed=8)
    assert find_misses(bad, objectives) == [
        "m: p99 is 50.00 ms, above 10 ms",
        "m: 2 of 102 calls failed: refused",
        "m: the rate was not reached: 98 of 200 calls were never sent",
        "m: accuracy is 0.8000, below 0.9",
    ]


def test_silence_is_a_miss_and_so_is_any_wrong_answer():
    lax = Objectives(errors=0.5)
    assert find_misses(measured([]), lax) == ["m: no call was answered"]
    assert find_misses(measured([1] * 9, 1, wrong=1), lax) == ["m: 1 of 10 answers were wrong"]


@pytest.mark.parametrize(
    ("effort", "words"),
    [
        (Effort(cpu=0.95), "95% of a core"),
        (Effort(cpu=0.6, machine_cpu=1), "none to spare"),
        (Effort(scheduled=100, delayed=20), "too busy to send"),
        (Effort(scheduled=100, starved=20), "raise --users"),
    ],
)
def test_a_generator_at_its_limit_says_so(effort, words):
    easy = measured([1], effort=Effort(cpu=0.5, scheduled=100, starved=1, delayed=1))
    assert find_caveats(easy) == []
    [caveat] = find_caveats(combine([easy, measured([1], effort=effort)]))
    assert words in caveat


@given(st.floats(0.01, 1e6), st.floats(1, 1e4))
def test_the_search_ends_just_below_the_capacity(capacity, first):
    found = highest_rate(lambda rate: rate <= capacity, first)
    assert capacity < 1 if found is None else capacity / 1.05 <= found <= capacity


@pytest.mark.parametrize("answers", [[], [0.2, 0.3]])
def test_a_page_keeps_text_as_text_and_fetches_nothing(answers):
    text = "_<script>$\\x$</script>"
    plan = Plan(address=text, objectives=Objectives(p50=None, p99=None))
    step = Step(plan, 100, measured(answers, 1, name=text, error=text))
    page = render_page(Report(plan, step, [step]))
    assert html.escape(text) in page
    assert "<script" not in page
    assert page.count("src=") == page.count('src="data:image/svg+xml') == 5
