import asyncio
import contextvars

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zoo_gateway.admission import Admission
from zoo_gateway.deadlines import current_deadline, is_patient
from zooserve.errors import Overloaded


class Backlog:
    """A model with 100 calls in hand, and a clock that moves as it answers."""

    def __init__(self, monkeypatch):
        self.now = 50.0
        monkeypatch.setattr("zoo_gateway.admission.perf_counter", lambda: self.now)
        self.admission = Admission("m", 1000, 1000)
        for _ in range(100):
            self.admission.enter(1)

    def answer(self, calls, seconds_each):
        for _ in range(calls):
            self.now += seconds_each
            self.admission.leave(1, answered=True)
            self.admission.enter(1)

    def takes(self, seconds_left):
        def attempt():
            current_deadline.set(lambda: seconds_left)
            try:
                self.admission.enter(1)
            except Overloaded:
                return False
            self.admission.leave(1, answered=False)
            return True

        return contextvars.copy_context().run(attempt)


@pytest.fixture
def backlog(monkeypatch):
    return Backlog(monkeypatch)


def test_a_call_that_would_miss_its_deadline_in_the_queue_is_refused(backlog):
    assert backlog.takes(0.001)  # nothing is known yet
    backlog.answer(100, 0.01)
    assert [backlog.takes(left) for left in (0.5, 1.2, 2, None)] == [False, False, True, True]


def test_a_stall_refuses_nobody(backlog):
    backlog.answer(1000, 0.001)
    backlog.answer(1, 1.5)
    backlog.answer(20, 0.001)
    assert backlog.takes(0.2)


def test_an_old_pace_is_forgotten(backlog):
    backlog.answer(100, 0.01)
    backlog.now += 3
    assert backlog.takes(0.5)


@given(st.lists(st.one_of(st.none(), st.integers(1, 150))))
def test_the_bounds_hold_and_nothing_leaks(steps):
    admission, held = Admission("m", 5, 100), []
    for size in steps:
        if size is None:
            if held:
                admission.leave(held.pop(0), answered=True)
        elif not held or (len(held) < 5 and sum(held) + size <= 100):
            admission.enter(size)
            held.append(size)
        else:
            with pytest.raises(Overloaded):
                admission.enter(size)
        assert (admission.calls, admission.bytes) == (len(held), sum(held))


async def test_patient_callers_enter_in_turn_and_one_who_leaves_holds_no_place():
    admission, entered = Admission("m", 2, 100), []
    admission.enter(1)

    async def wait(name):
        is_patient.set(True)
        assert admission.must_wait(1)
        await admission.enter_in_turn(1)
        entered.append(name)

    gone, late, first, second = (asyncio.create_task(wait(name)) for name in "abcd")
    await asyncio.sleep(0)
    gone.cancel()
    admission.leave(1, answered=True)
    late.cancel()  # just as its turn comes
    await first
    assert (entered, admission.calls) == (["c"], 1)
    admission.leave(1, answered=True)
    await second
    assert (entered, admission.calls, admission.bytes) == (["c", "d"], 1, 1)
