import asyncio

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zoo_gateway import courier as module
from zoo_gateway.courier import Courier
from zoo_gateway.joining import Item, form_of, group
from zoo_workers.backend import Call, EngineHung, EngineLost, NotRun, Results
from zooserve.errors import InvalidInput, Unavailable

CRASH, HANG = -1, -2


class Fragile:
    """Doubles `x`. It is killed under its first `kills` batches, and takes none while `away`."""

    lanes = 2

    def __init__(self, kills=0):
        self.kills, self.away, self.losses, self.seen = kills, False, 0, []

    async def run(self, calls, expected_seconds, wanted):
        await asyncio.sleep(0)
        if self.away or not wanted():
            raise NotRun("away")
        values = np.concatenate([call.inputs["x"] for call in calls]).tolist()
        self.seen += values
        if self.losses < self.kills or min(values) < 0:
            self.losses += 1
            raise EngineHung(1) if HANG in values else EngineLost("lost")
        return Results([{"y": 2 * call.inputs["x"]} for call in calls], 0.001)


def items_of(values):
    calls = [Call("s", {"x": np.array([value])}) for value in values]
    return [Item(call, form_of(call, True), asyncio.Future()) for call in calls]


async def send(courier, *values):
    items = items_of(values)
    await courier.deliver(group(items, 100), 0.001)
    outcomes = await asyncio.gather(*(item.answer for item in items), return_exceptions=True)
    return [it["y"].item() if isinstance(it, dict) else type(it) for it in outcomes]


@given(st.lists(st.integers(HANG, 5), min_size=1, max_size=12))
def test_only_deadly_inputs_fail_and_resending_them_costs_nothing(values):
    async def scenario():
        courier = Courier(worker := Fragile(), stateless=True)
        expected = [InvalidInput if value < 0 else 2 * value for value in values]
        assert await send(courier, *values) == expected
        losses = worker.losses
        assert losses <= 1 + 3 * len({value for value in values if value < 0})
        assert await send(courier, *values) == expected
        assert worker.losses == losses

    asyncio.run(scenario())


async def test_an_input_is_not_blamed_for_two_kills_in_a_row():
    assert await send(Courier(Fragile(kills=2), stateless=True), 1) == [2]


async def test_a_stateful_call_never_runs_twice_and_a_deadly_one_is_refused_in_the_end():
    courier = Courier(worker := Fragile(kills=1), stateless=False)
    assert await send(courier, 1) == [Unavailable]
    assert worker.seen == [1]
    outcomes = [await send(courier, CRASH) for _ in range(5)]
    assert outcomes == [[Unavailable]] * 2 + [[InvalidInput]] * 3
    assert worker.seen.count(CRASH) == 3


@pytest.mark.parametrize("stateless", [True, False])
async def test_calls_wait_for_a_replacement_unless_their_callers_go(stateless):
    courier = Courier(worker := Fragile(), stateless)
    worker.away = True
    staying, leaving = items = items_of([1, 2])
    delivery = asyncio.create_task(courier.deliver(group(items, 100), 0.001))
    await asyncio.sleep(0.01)
    leaving.answer.cancel()
    worker.away = False
    await delivery
    assert (staying.answer.result()["y"].item(), worker.seen) == (2, [1])


async def test_a_call_with_no_deadline_does_not_wait_for_ever(monkeypatch):
    monkeypatch.setattr(module, "PATIENCE_SECONDS", 0.01)
    (worker := Fragile()).away = True
    assert await send(Courier(worker, stateless=True), 1) == [Unavailable]
