import asyncio
import shutil

import pytest

from zoo_store.zoo import Zoo
from zoo_workers.planner import State
from zoo_workers.reconciler import Reconciler, Timing
from zoo_workers.steward import Steward
from zooserve.errors import FailedPrecondition, Unavailable


class Loaded:
    def __init__(self, content):
        self.content, self.closed = content, False

    async def close(self):
        self.closed = True


async def load(version, routing, live):
    content = (version.path / "weights").read_text()
    if content == "broken":
        raise FailedPrecondition("it is broken")
    return Loaded(content)


def write(zoo, number, content, model="m"):
    (zoo / model / str(number)).mkdir(parents=True, exist_ok=True)
    (zoo / model / str(number) / "weights").write_text(content)


def serving(reconciler):
    return {
        model: {number: loaded.content for number, loaded in versions.items()}
        for model, versions in reconciler.available.items()
    }


@pytest.fixture
def zoo(tmp_path):
    write(tmp_path / "zoo", 1, "one")
    return tmp_path / "zoo"


def follow(zoo, timing=None):
    return Reconciler(Steward(Zoo(zoo)).desired, load, timing or Timing(0.01))


async def test_a_new_version_replaces_the_old_one_unasked(zoo):
    reconciler = follow(zoo)
    await reconciler.settle()
    old = reconciler.available["m"][1]
    watching = asyncio.create_task(reconciler.watch())
    write(zoo, 2, "two")
    while not old.closed:
        assert reconciler.available["m"]
        await asyncio.sleep(0.001)
    watching.cancel()
    assert serving(reconciler) == {"m": {2: "two"}}


async def test_a_broken_version_is_reported_and_tried_again_once_mended(zoo):
    write(zoo, 2, "broken")
    write(zoo, 1, "other", model="neighbour")
    reconciler = follow(zoo)
    await reconciler.settle()
    assert serving(reconciler) == {"m": {1: "one"}, "neighbour": {1: "other"}}
    newest = reconciler.records("m")[0]
    assert (newest.state, str(newest.error)) == (State.FAILED, "it is broken")
    write(zoo, 2, "mended!")
    await reconciler.settle()
    assert serving(reconciler)["m"] == {2: "mended!"}


async def test_retries_are_counted_and_end(zoo):
    write(zoo, 1, "broken")
    reconciler = follow(zoo, Timing(retries=2, retry_seconds=0))
    for _ in range(5):
        await reconciler.settle()
    assert reconciler.records("m")[0].failures == 3


def test_only_an_absent_store_is_retried_soon_and_for_ever():
    away, broken = Unavailable("away"), FailedPrecondition("broken")
    assert [Timing().wait(failures, away) for failures in (1, 3, 5000)] == [2, 8, 60]
    assert [Timing().wait(failures, broken) for failures in (1, 5, 6)] == [60, 60, float("inf")]


async def test_a_vanished_zoo_unloads_nothing_but_a_deleted_model_goes(zoo):
    reconciler = follow(zoo)
    await reconciler.settle()
    away = zoo.rename(zoo.with_name("away"))
    await reconciler.settle()
    zoo.mkdir()  # a bare mount point
    await reconciler.settle()
    assert serving(reconciler) == {"m": {1: "one"}}
    write(away, 1, "other", model="neighbour")
    shutil.rmtree(away.replace(zoo) / "m")
    await reconciler.settle()
    assert serving(reconciler) == {"neighbour": {1: "other"}}


async def test_closing_unloads_everything(zoo):
    reconciler = follow(zoo)
    await reconciler.settle()
    loaded = reconciler.available["m"][1]
    await reconciler.close()
    assert loaded.closed
