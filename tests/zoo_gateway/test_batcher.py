import asyncio

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zoo_gateway.batcher import Batcher
from zoo_gateway.courier import Courier
from zoo_gateway.joining import form_of
from zoo_workers.backend import Call, Results
from zooserve.errors import Internal, InvalidInput, Unavailable


class Doubler:
    """Doubles `x`, refuses any call that holds a negative, and claims a fixed time per value."""

    lanes = 2

    def __init__(self, seconds_per_value=1e-7):
        self.seconds_per_value = seconds_per_value
        self.hops = []
        self.gate = asyncio.Event()
        self.gate.set()

    async def run(self, calls, expected_seconds, wanted):
        tensors = [call.inputs["x"] for call in calls]
        self.hops.append([len(x) for x in tensors])
        await self.gate.wait()
        await asyncio.sleep(0)
        outcomes = [InvalidInput("negative") if (x < 0).any() else {"y": x * 2} for x in tensors]
        return Results(outcomes, sum(x.size for x in tensors) * self.seconds_per_value)


async def warmed(worker, max_rows=None):
    batcher = Batcher(Courier(worker, True), max_rows)
    await ask(batcher, np.ones((1, 100)))
    worker.hops.clear()
    return batcher


async def ask(batcher, x, joinable=True):
    return (await submit(batcher, np.array(x), joinable))["y"].tolist()


def submit(batcher, x, joinable=True):
    call = Call("s", {"x": x})
    return batcher.submit(call, form_of(call, joinable))


async def test_what_queues_during_a_hop_leaves_in_the_next(monkeypatch):
    monkeypatch.setattr("zoo_gateway.batcher._HELD_UP_SECONDS", 600)
    batcher = await warmed(worker := Doubler())
    worker.gate.clear()
    asking = [asyncio.create_task(ask(batcher, [0]))]
    for value in range(1, 6):
        await asyncio.sleep(0.001)
        asking.append(asyncio.create_task(ask(batcher, [value])))
    await asyncio.sleep(0.001)
    assert worker.hops == [[1]]
    worker.gate.set()
    assert await asyncio.gather(*asking) == [[0], [2], [4], [6], [8], [10]]
    assert worker.hops == [[1], [5]]


async def test_cheap_calls_do_not_wait_for_ever_behind_a_batch_that_hangs():
    batcher = await warmed(worker := Doubler())
    hung, worker.gate = worker.gate, asyncio.Event()
    stuck = asyncio.create_task(ask(batcher, [1]))
    await asyncio.sleep(0.01)
    hung, worker.gate = worker.gate, hung
    assert await ask(batcher, [2]) == [4]
    hung.set()
    assert await stuck == [2]


async def test_costly_calls_use_every_lane():
    batcher = await warmed(worker := Doubler(seconds_per_value=0.004))
    worker.gate.clear()
    asking = asyncio.gather(*(ask(batcher, [1]) for _ in range(8)))
    await asyncio.sleep(0.01)
    assert len(worker.hops) == worker.lanes
    worker.gate.set()
    assert await asking == [[2]] * 8


async def test_calls_that_may_not_be_joined_share_a_hop_but_not_a_run():
    batcher = await warmed(worker := Doubler())
    await asyncio.gather(*(ask(batcher, [1, 2], joinable=False) for _ in range(3)))
    assert worker.hops == [[2, 2, 2]]


async def test_a_call_that_was_given_up_is_not_run():
    batcher = await warmed(worker := Doubler())
    abandoned = submit(batcher, np.zeros(7))
    abandoned.cancel()
    assert await ask(batcher, [1.0]) == [2.0]
    assert worker.hops == [[1]]


@pytest.mark.parametrize(
    ("fault", "told"), [(Unavailable("lost"), Unavailable), (KeyError(), Internal)]
)
async def test_a_failing_worker_leaves_no_caller_waiting(fault, told):
    batcher = await warmed(worker := Doubler())
    working = worker.run

    async def fail(*_):
        raise fault

    worker.run = fail
    outcomes = await asyncio.gather(ask(batcher, [1]), ask(batcher, [2]), return_exceptions=True)
    assert [type(outcome) for outcome in outcomes] == [told, told]
    worker.run = working
    assert await ask(batcher, [3]) == [6]


@given(
    st.lists(st.tuples(st.integers(1, 40), st.integers(1, 3), st.booleans()), max_size=25),
    st.sampled_from([1e-8, 1e-4, 1e-2]),
    st.sampled_from([None, 1, 7]),
)
def test_every_call_gets_what_it_would_get_alone(shapes, seconds_per_value, max_rows):
    tensors = [
        (np.arange(rows * width).reshape(rows, width) + 1000 * place + 1) * (-1 if bad else 1)
        for place, (rows, width, bad) in enumerate(shapes)
    ]

    async def scenario():
        batcher = await warmed(worker := Doubler(seconds_per_value), max_rows)
        outcomes = await asyncio.gather(*(ask(batcher, x) for x in tensors), return_exceptions=True)
        return outcomes, [rows for hop in worker.hops for rows in hop]

    outcomes, run_sizes = asyncio.run(scenario())
    for x, outcome in zip(tensors, outcomes, strict=True):
        assert isinstance(outcome, InvalidInput) if x.min() < 0 else outcome == (x * 2).tolist()
    assert max_rows is None or max(run_sizes, default=0) <= max_rows
