import itertools

import numpy as np
import pytest

from tests.support.servables import described
from zoo_gateway.cache.keys import KeyMaker
from zoo_gateway.cache.lookups import Lookups
from zoo_gateway.cache.tiered import Cache
from zoo_gateway.metrics.meters import VersionMeter


class CountingRedis:
    round_trip_seconds = 0.000_1
    reads = writes = 0

    async def get(self, key):
        self.reads += 1

    def put(self, key, value):
        self.writes += 1


class Caller:
    def __init__(self, monkeypatch, cost, redis=None, always_redis=False):
        self.now, self.cost = 10.0, cost
        monkeypatch.setattr("zoo_gateway.cache.lookups.perf_counter", lambda: self.now)
        keys = KeyMaker(described(), "serving_default", "serving_default")
        cache = Cache(1 << 24, 60, redis, always_redis)
        self.lookups = Lookups(cache, keys, lambda: cost, VersionMeter())

    async def ask(self, number):
        async def compute():
            return {"y": np.array([number])}

        self.now += self.cost
        if (key := self.lookups.key({"x": np.array([number])}, (), self.now)) is None:
            return "rested"
        if self.lookups.recall(key, self.now):
            return "memory"
        return (await self.lookups.fetch(key, self.now, compute))[1]

    async def share(self, source, numbers):
        sources = [await self.ask(number) for number in numbers]
        return sources.count(source) / len(sources)


@pytest.mark.parametrize(
    ("cost", "round_trip", "always", "asked"),
    [(2e-5, 1e-4, False, 0), (2e-3, 1e-4, False, 1), (2e-3, 5e-3, False, 0), (2e-5, 1e-4, True, 1)],
)
async def test_redis_is_asked_where_it_is_cheaper(monkeypatch, cost, round_trip, always, asked):
    redis = CountingRedis()
    redis.round_trip_seconds = round_trip
    caller = Caller(monkeypatch, cost, redis, always)
    assert [await caller.ask(1), await caller.ask(1)] == ["miss", "memory"]
    assert (redis.reads, redis.writes) == (asked, asked)
    assert caller.lookups.tiers == ["memory", "redis"][: 1 + asked]


async def test_a_cheap_model_stops_looking_until_its_inputs_repeat(monkeypatch):
    caller = Caller(monkeypatch, 1e-4)
    assert await caller.share("rested", range(20_000)) > 0.9
    repeating = itertools.cycle(range(-1000, 0))
    await caller.share("memory", itertools.islice(repeating, 30_000))
    assert await caller.share("memory", itertools.islice(repeating, 1000)) == 1


async def test_a_costly_model_or_a_few_repeats_keep_it_looking(monkeypatch):
    assert await Caller(monkeypatch, 2e-3).share("rested", range(2000)) == 0
    one_in_a_hundred = (number if number % 100 else 0 for number in range(5000))
    assert await Caller(monkeypatch, 1e-4).share("rested", one_in_a_hundred) == 0
