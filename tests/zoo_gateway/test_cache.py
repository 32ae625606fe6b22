import asyncio
import signal
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import psutil
import pytest
from redis.asyncio import Redis

from zoo_gateway.cache.keys import KeyMaker
from zoo_gateway.cache.opening import open_cache
from zoo_gateway.cache.private_redis import private_redis
from zoo_gateway.cache.redis_tier import RedisTier
from zoo_gateway.cache.tiered import Cache
from zoo_gateway.settings import CacheSettings
from zoo_runtime.servable import Servable
from zoo_store.manifest import CompiledCopy, Interface, Manifest, ServedSignature, Traits
from zoo_store.steps import PhotoStep
from zoo_store.version import Version
from zooserve.errors import InvalidInput
from zooserve.tensors import Signature, strings

MEGABYTE = 1 << 20


class Model:
    def __init__(self):
        self.runs = 0
        self.gate = asyncio.Event()
        self.gate.set()

    async def ask(self, cache, number, size=1):
        async def compute():
            self.runs += 1
            await self.gate.wait()
            if number < 0:
                raise InvalidInput("negative")
            return {"y": np.full(size, number), "word": strings([b"\xff\0"])}

        key = b"%d" % number
        outputs, source = cache.recall(key), "memory"
        if outputs is None:
            outputs, source = await cache.fetch(key, compute, ask_redis=True)
        assert outputs["y"].tolist() == [number] * size
        assert outputs["word"].tolist() == [b"\xff\0"]
        return source


@pytest.fixture
async def redis_url():
    async with private_redis() as url:
        assert url, "these tests need redis-server on PATH; `make test` installs it"
        yield url


@pytest.fixture
async def redis(redis_url):
    async with Redis.from_url(redis_url) as client:
        yield client


async def with_redis(url, patience=5.0):
    tier = RedisTier(url, 60, patience)
    await tier.start()
    return Cache(MEGABYTE, 60, tier), tier


async def fill(url, numbers):
    cache, tier = await with_redis(url)
    assert {await Model().ask(cache, number) for number in numbers} == {"miss"}
    await tier.close()


async def test_a_repeat_comes_from_memory_until_it_expires():
    model = Model()
    lasting, brief = Cache(MEGABYTE, 60, None), Cache(MEGABYTE, 0.001, None)
    assert [await model.ask(lasting, 1) for _ in range(2)] == ["miss", "memory"]
    await model.ask(brief, 1)
    await asyncio.sleep(0.01)
    assert await model.ask(brief, 1) == "miss"


async def test_memory_is_bounded_and_a_huge_answer_evicts_nothing():
    cache, model = Cache(MEGABYTE, 60, None), Model()
    for number in range(200):
        await model.ask(cache, number, size=1000)
    assert [await model.ask(cache, 999, size=MEGABYTE) for _ in range(2)] == ["miss", "miss"]
    assert await model.ask(cache, 199, size=1000) == "memory"
    assert await model.ask(cache, 0, size=1000) == "miss"


async def test_identical_calls_in_flight_run_once_and_errors_are_not_kept():
    cache, model = Cache(MEGABYTE, 60, None), Model()
    model.gate.clear()
    asking = asyncio.gather(
        *(model.ask(cache, n) for n in (1, 1, 1, -1, -1)), return_exceptions=True
    )
    await asyncio.sleep(0.001)
    model.gate.set()
    outcomes = await asking
    assert outcomes[:3] == ["miss", "shared", "shared"]
    assert [type(outcome) for outcome in outcomes[3:]] == [InvalidInput] * 2
    assert model.runs == 2
    with pytest.raises(InvalidInput):
        await model.ask(cache, -1)
    assert model.runs == 3


async def test_a_caller_that_gives_up_does_not_fail_those_who_waited_with_it():
    cache, model = Cache(MEGABYTE, 60, None), Model()
    model.gate.clear()
    leader, *followers = (asyncio.create_task(model.ask(cache, 1)) for _ in range(3))
    await asyncio.sleep(0.001)
    leader.cancel()
    await asyncio.sleep(0.001)
    model.gate.set()
    assert await asyncio.gather(*followers) == ["shared", "shared"]
    assert model.runs == 1


async def test_work_that_nobody_waits_for_any_more_is_dropped():
    cache, model = Cache(MEGABYTE, 60, None), Model()
    model.gate.clear()
    callers = [asyncio.create_task(model.ask(cache, 1)) for _ in range(2)]
    await asyncio.sleep(0.001)
    for caller in callers:
        caller.cancel()
    await asyncio.sleep(0.001)
    model.gate.set()
    await asyncio.sleep(0.001)
    assert await model.ask(cache, 1) == "miss"


async def test_another_gateway_reads_expiring_entries_in_one_batch(redis_url, redis):
    await fill(redis_url, range(20))
    assert all([0 < await redis.ttl(key) <= 60 for key in await redis.keys()])
    cache, tier = await with_redis(redis_url)
    await redis.config_resetstat()
    model = Model()
    assert await asyncio.gather(*(model.ask(cache, n) for n in range(20))) == ["redis"] * 20
    assert await model.ask(cache, 0) == "memory"
    assert (await redis.info("commandstats"))["cmdstat_mget"]["calls"] < 20 / 2  # probes too
    await tier.close()


async def test_garbage_or_a_misplaced_entry_is_a_miss(redis_url, redis):
    await fill(redis_url, range(4))
    keys = sorted(await redis.keys())
    await redis.set(keys[0], await redis.get(keys[1]))
    await redis.set(keys[1], b"garbage")
    await redis.append(keys[2], b"\0")
    await redis.delete(keys[3])
    await redis.lpush(keys[3], b"another type")
    await fill(redis_url, range(4))


async def test_a_full_redis_only_loses_entries(redis_url, redis):
    await redis.config_set("maxmemory-policy", "noeviction")
    await redis.config_set("maxmemory", 1)
    await fill(redis_url, range(3))
    assert await redis.dbsize() == 0


async def test_a_silent_redis_is_passed_over_until_it_answers_again(redis_url, redis):
    await fill(redis_url, range(1000, 1500))
    server = psutil.Process((await redis.info("server"))["process_id"])
    cache, tier = await with_redis(redis_url, patience=0.05)
    model = Model()
    server.send_signal(signal.SIGSTOP)
    assert await model.ask(cache, 1) == "miss"
    assert not tier.responsive
    assert await model.ask(cache, 2) == "miss"
    server.send_signal(signal.SIGCONT)
    for number in range(1000, 1500):
        if await model.ask(cache, number) == "redis":
            break
        await asyncio.sleep(0.02)
    else:
        pytest.fail("Redis was never consulted again")
    server.kill()
    assert await model.ask(cache, 3) == "miss"
    await tier.close()


async def test_the_banner_names_the_tiers_but_no_password(tmp_path, monkeypatch):
    async def tiers(settings):
        async with open_cache(settings) as (_, description):
            return description

    assert await tiers(None) == "off"
    assert await tiers(CacheSettings()) == "memory, then a private redis-server"
    absent = await tiers(
        CacheSettings(redis_url=f"unix://user:secret@{tmp_path}/none?password=secret")
    )
    assert absent == f"memory, then Redis at {tmp_path}/none (not answering yet)"
    with pytest.raises(InvalidInput, match="redis://HOST"):
        await tiers(CacheSettings(redis_url="localhost"))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert (await tiers(CacheSettings())).startswith("memory alone")


def test_everything_that_decides_an_answer_changes_the_key():
    served = ServedSignature(signature=Signature({}, {}), traits=Traits())
    manifest = Manifest(signatures={"s": served}, digest="a")
    base = Servable(Version("m", 1, Path()), manifest, Path())
    copy = CompiledCopy(
        file="", precision="int8", largest_error=0, litert_us=1, tensorflow_us=2, processor=""
    )
    x = np.zeros(4, "float32")

    def key(signature="s", inputs=None, outputs=(), **changes):
        servable = replace(base, manifest=msgspec.structs.replace(manifest, **changes))
        return KeyMaker(servable, signature, "s").key(inputs or {"x": x}, outputs)

    keys = [
        key(),
        key(digest="b"),
        key(signatures={"s": msgspec.structs.replace(served, compiled=copy)}),
        key(preprocessing=PhotoStep(height=1, width=1)),
        key(preprocessing=PhotoStep(height=1, width=2)),
        key(interface=Interface(labels=("cat",))),
        key(signature="raw"),
        key(outputs=("y",)),
        key(inputs={"z": x}),
        key(inputs={"x": x + 1}),
        key(inputs={"x": x.reshape(2, 2)}),
        key(inputs={"x": x.view("int32")}),
        key(inputs={"x": strings(["ab", "c"])}),
        key(inputs={"x": strings(["a", "bc"])}),
    ]
    assert len(set(keys)) == len(keys)
    assert key(inputs={"a": x, "b": x + 1}) == key(inputs={"b": x + 1, "a": x.copy()})
