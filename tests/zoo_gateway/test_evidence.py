import numpy as np
import pytest

from zoo_gateway.evidence import Evidence
from zooserve.tensors import strings


def after(calls, failures=0, slow=0, stalls_live=0):
    random, evidence = np.random.default_rng(0), Evidence()
    for place in range(calls):
        evidence.count(failed=place < failures)
        evidence.live_seconds.append(random.exponential(0.002) + 0.2 * (place < stalls_live))
        evidence.candidate_seconds.append(random.exponential(0.002) + 0.2 * (place < slow))
    return evidence.verdict()


@pytest.mark.parametrize(
    "history",
    [
        {"calls": 1000},
        {"calls": 4, "failures": 4},
        {"calls": 1000, "failures": 9},
        {"calls": 1000, "slow": 15},
        {"calls": 1000, "slow": 50, "stalls_live": 50},
    ],
)
def test_chance_and_a_stall_of_the_whole_machine_condemn_nobody(history):
    assert after(**history) is None


def test_errors_and_slowness_are_named():
    assert after(5, failures=5) == "it failed 5 of 5 calls that the live version answered"
    assert after(1000, slow=50).startswith("its p99 was 20")


def test_classifiers_disagree_by_label_and_other_models_by_value():
    evidence = Evidence()
    cat, dog = ({"label": strings([it]), "p": np.array([0.6])} for it in ("cat", "dog"))
    evidence.compare(cat, cat | {"p": np.array([0.9])})
    evidence.compare({"y": np.array([100.0])}, {"y": np.array([101.0]), "notes": strings(["far"])})
    assert evidence.disagreements == 0
    evidence.compare(cat, dog)
    evidence.compare({"y": np.array([100.0])}, {"y": np.array([120.0])})
    assert (evidence.compared, evidence.disagreements) == (4, 2)
