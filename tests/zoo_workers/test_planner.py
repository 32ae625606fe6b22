import pytest
from hypothesis import given
from hypothesis import strategies as st

from zoo_workers.planner import Candidate, Policy, State, plan

V1, V2, V3 = (Candidate(number, 0) for number in (1, 2, 3))
V2_REWRITTEN = Candidate(2, 1)
UP, LOADING, FAILED = State.AVAILABLE, State.LOADING, State.FAILED


def plan_for(found, policy, states):
    by_number = {candidate.number: candidate for candidate in found}
    return plan(by_number, by_number.get, policy, states)


SCENARIOS = {
    "the newest is loaded": ([V2, V1], {}, [V2], []),
    "the old one stays while the new one loads": ([V2, V1], {V1: UP, V2: LOADING}, [], []),
    "the old one goes once the new one serves": ([V2, V1], {V1: UP, V2: UP}, [], [V1]),
    "a broken newest leaves the old one serving": ([V2, V1], {V1: UP, V2: FAILED}, [], []),
    "a broken newest falls back at the start": ([V2, V1], {V2: FAILED}, [V1], []),
    "deleting the newest rolls back": ([V1], {V1: State.UNLOADED, V2: UP}, [V1], []),
    "an emptied folder unloads": ([], {V1: UP}, [], [V1]),
    "a deleted version stays if the rest is broken": ([V2], {V1: UP, V2: FAILED}, [], []),
    "a rewritten version is loaded anew": ([V2_REWRITTEN], {V2: UP}, [V2_REWRITTEN], []),
    "a version damaged on disk keeps serving": (
        [V2_REWRITTEN, V1],
        {V1: UP, V2: UP, V2_REWRITTEN: FAILED},
        [],
        [],
    ),
}


@pytest.mark.parametrize(("found", "states", "load", "unload"), SCENARIOS.values(), ids=SCENARIOS)
def test_latest(found, states, load, unload):
    assert plan_for(found, Policy(), states) == (load, unload)


@pytest.mark.parametrize(
    ("policy", "load"),
    [
        (Policy(latest=2), [V3, V2]),
        (Policy(latest=None), [V3, V2, V1]),
        (Policy(latest=None, allows={1, 3, 9}.__contains__), [V3, V1]),
        (Policy(allows=lambda number: number < 3, besides=frozenset({1, 2, 3})), [V2, V3, V1]),
    ],
)
def test_policies(policy, load):
    assert plan_for([V3, V2, V1], policy, {}).load == load


@given(
    st.sets(st.sampled_from([V1, V2, V3]), min_size=1),
    st.dictionaries(st.sampled_from([V1, V2, V3]), st.sampled_from(State)),
    st.sampled_from([1, 2, None]),
)
def test_a_model_on_disk_never_loses_its_last_serving_version(found, states, latest):
    serving = {candidate for candidate, state in states.items() if state is UP}
    unload = plan_for(found, Policy(latest), states).unload
    assert set(unload) <= serving
    assert not serving or serving - set(unload)
