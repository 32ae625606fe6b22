import pytest

from tests.support.servables import described
from zoo_workers.cluster.blueprint import Blueprint
from zoo_workers.cluster.registry import LEASE_TICKS, Registry, Status
from zoo_workers.cluster.sizing import Sizing

ONE, TWO = (Blueprint(key, described(), Sizing(), owned=False) for key in ("one", "two"))


class FakeServe:
    def __init__(self):
        self.running = {}
        self.created = 0

    def create(self, blueprint):
        self.created += 1
        self.running[blueprint.key] = Status(f"{blueprint.key}-{self.created}")
        return self.running[blueprint.key]

    def delete(self, name):
        del self.running[name.partition("-")[0]]

    def survey(self):
        return self.running


@pytest.fixture
def serve():
    return FakeServe()


@pytest.fixture
def registry(serve):
    return Registry(serve)


def test_the_first_to_need_a_version_deploys_it_and_the_last_deletes_it(serve, registry):
    assert registry.acquire("a", ONE) == registry.acquire("b", ONE)
    registry.acquire("a", TWO)
    assert serve.created == 2
    registry.report("a", set())
    assert serve.running.keys() == {"one"}
    registry.report("b", set())
    assert not serve.running


def test_a_silent_gateway_loses_its_lease(serve, registry):
    registry.acquire("silent", ONE)
    registry.acquire("silent", TWO)
    for _ in range(LEASE_TICKS):
        assert serve.running.keys() == {"one", "two"}
        registry.report("alive", {"one"})
        registry.tick()
    assert serve.running.keys() == {"one"}


def test_a_successor_keeps_what_runs_until_the_gateways_have_had_their_say(serve, registry):
    first = registry.acquire("a", ONE)
    registry.acquire("killed", TWO)
    successor = Registry(serve)
    successor.take_over()
    successor.report("b", set())
    assert successor.acquire("a", ONE) == first
    assert serve.running.keys() == {"one", "two"}
    for _ in range(LEASE_TICKS):
        assert successor.report("a", {"one"}) == {"one": first}
        successor.tick()
    assert (serve.running.keys(), serve.created) == ({"one"}, 2)


def test_gateways_learn_of_new_replicas_and_of_a_deleted_deployment(serve, registry):
    first = registry.acquire("a", ONE)
    serve.running["one"] = first._replace(replicas=3)
    registry.tick()
    assert registry.report("a", {"one"})["one"].replicas == 3
    serve.delete(first.name)
    registry.tick()
    assert registry.report("a", {"one"}) == {}
    assert registry.acquire("a", ONE).name != first.name
