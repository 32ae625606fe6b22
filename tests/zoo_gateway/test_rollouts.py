"""New versions arriving at a real server under continuous load.

Each version multiplies by a factor of its own, so every answer shows which version gave it.
"""

import errno
import itertools
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

from tests.support.servers import eventually, serve, zooserve
from zoo_gateway.cache.private_redis import private_redis
from zoo_runtime.checks import Check, read_checks, write_checks
from zoo_runtime.importing import import_model
from zoo_runtime.sealing import seal
from zoo_store.routing import Trial
from zoo_store.steering import Promotion, end_trial, promote
from zoo_store.version import CHECKS, EXTRAS, Version
from zoo_store.zoo import ReadOnlyZoo, Zoo
from zoo_workers.steward import Steward
from zooserve import Batch, Client
from zooserve.errors import FailedPrecondition, NotFound, PermissionDenied

FACTORS = {"double": 2, "triple": 3, "picky": 5, "raising": 7}
PICKY_LIMIT = 1e6


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A sealed version of each kind. `picky` refuses large inputs, and `raising` all."""
    import tensorflow as tf

    from tests.support.saved_models import rows, save, signature

    def build(kind):
        factor = tf.Variable(float(FACTORS[kind]))
        limit = {"picky": PICKY_LIMIT, "raising": -np.inf}.get(kind)

        def forward(x):
            guards = [tf.debugging.assert_less(x, limit)] if limit else []
            with tf.control_dependencies(guards):
                return {"y": x * factor}

        save(root / kind, factor, serving_default=signature(forward, x=rows(1)))

    root = tmp_path_factory.mktemp("built")
    for kind in FACTORS:
        build(kind)
    with ThreadPoolExecutor(2) as threads:
        found = threads.map(lambda it: import_model(root / it, Zoo(root / "zoo"), it), FACTORS)
        return {version.model: version.path for version in found}


@pytest.fixture
def zoo(tmp_path, built):
    shutil.copytree(built["double"], tmp_path / "zoo/m/1")
    return Zoo(tmp_path / "zoo")


def add(zoo, source, number, change=lambda folder: None):
    aside = shutil.copytree(source, zoo.root / "m/.aside")
    change(aside)
    aside.rename(zoo.root / "m" / str(number))


def ask(client, x, **choice):
    reply = client.predict("m", Batch({"x": np.float32([[x]])}), **choice)
    return reply.version, round(reply.result["y"].item() / x), reply.cache


class Traffic:
    """`seen` holds each (version, factor) answered; half the calls repeat, to try the cache."""

    def __init__(self):
        self.seen, self.calls, self.smallest = set(), 0, 1
        self.finished = threading.Event()

    def run(self, client):
        for count in itertools.count(1):
            if self.finished.is_set():
                return
            self.seen.add(ask(client, self.smallest + count % 2 * count % 100_000)[:2])
            self.calls += 1
            time.sleep(0.001)

    def go_on(self):
        start = self.calls
        eventually(lambda: self.calls > start + 50 or self.finished.is_set())


@contextmanager
def under_load(zoo, *options):
    """Any failed call fails the test."""
    traffic = Traffic()
    with serve(zoo.root, *options) as server, ThreadPoolExecutor() as threads:
        client = server.wait_until_ready().client()
        callers = [threads.submit(traffic.run, client) for _ in range(2)]
        try:
            traffic.go_on()
            yield server, client, traffic
            traffic.go_on()
        finally:
            traffic.finished.set()
        for caller in callers:
            caller.result()


def info(client, number):
    return next((it for it in client.models("m") if it.version == number), None)


def once(client, number, state):
    return eventually(lambda: (it := info(client, number)) and it.state == state and it, state)


def test_a_version_copied_file_by_file_goes_live_only_once_whole(zoo, built, backend_options):
    source, target = built["triple"], zoo.root / "m/2"
    files = [path for path in source.rglob("*") if path.is_file()]
    order = ("saved_model.pb", "manifest.json")
    files.sort(key=lambda it: order.index(it.name) if it.name in order else len(order))
    with under_load(zoo, *backend_options) as (server, client, traffic):
        for file in files:
            assert traffic.seen == {(1, 2)}
            refusals = server.output.count("m:2 will not serve")
            (target / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, target / file.relative_to(source))
            if file is not files[-1]:
                eventually(lambda: server.output.count("m:2 will not serve") > refusals)  # noqa: B023
        once(client, 1, "unloaded")
        assert ask(client, 1)[:2] == (2, 3)
    assert traffic.seen == {(1, 2), (2, 3)}


def damage_weights(folder):
    [weights] = folder.glob("variables/*.data-*")
    weights.write_bytes(bytes(byte ^ 1 for byte in weights.read_bytes()))


def damage_plain_weights(folder):
    damage_weights(folder)
    shutil.rmtree(folder / EXTRAS)


def expect_other_outputs(folder):
    checks = read_checks(folder / EXTRAS / CHECKS)
    write_checks(folder / EXTRAS / CHECKS, [Check(x, {"y": y["y"] + 1}) for x, y in checks])
    seal(folder, Version("m", 0, folder).manifest())


def test_broken_versions_never_get_a_call_even_after_a_restart(zoo, built):
    arrivals = [
        ("triple", damage_weights, "failed", "do not match the digest"),
        ("triple", damage_plain_weights, "failed", "TensorFlow cannot load it"),
        ("triple", expect_other_outputs, "failed", "does not reproduce its expected outputs"),
        ("raising", lambda _: None, "held", "fails a recent call that m:1 answered"),
    ]
    with under_load(zoo, "--edge") as (server, client, traffic):
        for number, (kind, change, state, reason) in enumerate(arrivals, 2):
            add(zoo, built[kind], number, change)
            assert reason in once(client, number, state).reason
            [status] = server.http.get(f"/v1/models/m/versions/{number}").json().popitem()[1]
            assert reason in status["status"]["error_message"]
    assert traffic.seen == {(1, 2)}
    shutil.rmtree(zoo.root / "m/3")  # only because TensorFlow takes seconds to refuse it again
    with under_load(zoo, "--edge") as (_, _, traffic):
        assert "fails a recent call" in zooserve("models", "--zoo", zoo.root).stdout
    assert traffic.seen == {(1, 2)}


def test_a_zoo_that_vanishes_and_returns_with_a_new_version(zoo, built):
    with under_load(zoo, "--edge") as (_, client, traffic):
        away = Zoo(zoo.root.rename(zoo.root.with_name("away")))
        add(away, built["triple"], 2)
        time.sleep(10)
        away.root.rename(zoo.root)
        once(client, 1, "unloaded")
    assert traffic.seen == {(1, 2), (2, 3)}


async def test_a_number_used_again_never_serves_the_old_cached_answers(zoo, built):
    def rewrite(kind):
        shutil.rmtree(zoo.root / "m/1")
        add(zoo, built[kind], 1)

    async with private_redis() as url:
        options = ("--edge", "--redis", url, "--always-redis")
        with under_load(zoo, *options) as (_, client, traffic):
            assert ask(client, 1) == (1, 2, "memory")
            rewrite("triple")
            eventually(lambda: (1, 3) in traffic.seen)
            assert {ask(client, x)[1] for x in range(1, 50)} == {3}
        rewrite("double")
        with serve(zoo.root, *options) as server:
            client = server.wait_until_ready().client()
            answers = [ask(client, x) for x in range(1, 50)]
    assert {factor for _, factor, _ in answers} == {2}
    assert "redis" in {cache for _, _, cache in answers}


def test_a_bad_canary_is_rolled_back_and_no_caller_sees_it_fail(zoo, built, backend_options):
    promote(zoo, "m", 1, Promotion(pin=True))
    add(zoo, built["picky"], 2)
    with under_load(zoo, *backend_options) as (server, client, traffic):
        result = zooserve("promote", "m", 2, "--canary", 30, "--address", server.address)
        assert result.stdout == "m:2 answers 30% of the calls; m:1 is live.\n"
        versions = [ask(client, x)[0] for x in range(1, 401)]
        assert versions.count(2) < versions.count(1)
        traffic.smallest = PICKY_LIMIT
        assert once(client, 2, "unloaded").reason.startswith("as a canary, it")
        assert zoo.routing("m").trial is None
    assert traffic.seen == {(1, 2), (2, 5)}


def test_shadow_label_promote_and_rollback(zoo, built):
    add(zoo, built["triple"], 2)
    assert zooserve("promote", "m", 2, "--shadow", "--zoo", zoo.root).returncode == 0
    with under_load(zoo, "--edge", "--admin-key", "open sesame") as (server, client, traffic):
        report = eventually(lambda: (it := info(client, 2).trial).compared > 10 and it)
        assert (report.disagreements, report.errors) == (report.compared, 0)
        assert min(report.candidate.p99_ms, report.live.p99_ms) > 0
        assert "100.0% disagree" in zooserve("models", "--address", server.address).stdout
        assert traffic.seen == {(1, 2)}

        with pytest.raises(PermissionDenied):
            client.promote("m", 2)
        admin = Client(server.address, key="open sesame", timeout=120)
        admin.promote("m", 1, label="stable")
        assert admin.promote("m", 2) == "m:2 is live."
        assert [ask(client, 1)[0], ask(client, 1, version="stable")[0]] == [2, 1]
        assert admin.roll_back("m") == "m:1 is live."
        assert ask(client, 1)[:2] == (1, 2)
        with pytest.raises(NotFound):
            ask(client, 1, version=2)
        add(zoo, built["triple"], 3, damage_weights)
        with pytest.raises(FailedPrecondition, match="m:3 cannot serve"):
            admin.promote("m", 3)
        pruned = zooserve("models", "prune", "--keep", 0, "--zoo", zoo.root)
        assert pruned.stdout == "Nothing to remove.\n"  # a damaged newest version is not live
    assert traffic.seen <= {(1, 2), (2, 3)}


def test_forcing_a_held_version_loads_it(zoo, built):
    add(zoo, built["triple"], 2)
    steward = Steward(zoo)
    steward.refuse(zoo.version("m", 2), zoo.version("m", 2).manifest().digest, "it was unlucky")
    with under_load(zoo, "--edge") as (_, client, traffic):
        assert "it was unlucky" in once(client, 2, "held").reason
        assert zooserve("promote", "m", 2, "--zoo", zoo.root).returncode == 1
        assert zooserve("promote", "m", 2, "--force", "--zoo", zoo.root).returncode == 0
        once(client, 1, "unloaded")
        assert zooserve("models", "prune", "--keep", 0, "--zoo", zoo.root).stdout == "Removed m:1\n"
    assert traffic.seen == {(1, 2), (2, 3)}


def test_on_a_read_only_zoo_a_rollback_holds_in_memory(zoo, built, monkeypatch):
    def read_only(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    add(zoo, built["triple"], 2)
    promote(zoo, "m", 2, Promotion(canary=50))
    monkeypatch.setattr("zoo_store.zoo.replace_file", read_only)  # permissions do not stop root
    with pytest.raises(ReadOnlyZoo, match="read-only"):
        promote(zoo, "m", 2, Promotion())
    steward, trial = Steward(zoo), Trial(version=2, baseline=1, percent=50)
    steward.decide("m", lambda routing: end_trial(routing, trial, "it failed"))
    assert zoo.routing("m").trial == trial
    assert steward.desired()["m"].routing.passed_over == {2: "it failed"}
