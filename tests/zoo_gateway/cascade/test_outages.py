"""A cloud that is away, slow, or swamped."""

import asyncio

import pytest

from tests.support.colour_models import SURE, UNSURE, device, proxy_to, until_listed
from tests.support.servers import PATIENCE, eventually
from zoo_gateway.cascade import link
from zoo_gateway.settings import CloudSettings
from zoo_load.compare.links import DIRECT, OFFLINE, Link
from zooserve import Client, Image
from zooserve.errors import Unavailable
from zooserve.tensors import strings

SILENT = Link("silent", round_trip_ms=10 * PATIENCE * 1000, megabits=1000)


@pytest.fixture
def proxy(cloud):
    with proxy_to(cloud) as proxy:
        yield proxy


def until_helped(client):
    eventually(lambda: client.predict("small", Image(UNSURE)).answered_by == "cloud", "the cloud")


def test_a_device_starts_without_its_cloud_finds_it_and_outlives_it(device_zoo, proxy):
    proxy.switch_to(OFFLINE)
    with device(device_zoo, proxy.address) as edge, edge.client() as client:
        for _ in range(2):
            reply = client.predict("small", Image(UNSURE))
            assert (reply.result.label, reply.answered_by, reply.cache) == ("red", "edge", "off")
            assert "the device is unsure" in reply.note
            assert client.predict("small", Image(SURE)).note == ""
            with pytest.raises(Unavailable):
                client.predict("large", Image(SURE))
            assert edge.http.get("/readyz").status_code == 200
            proxy.switch_to(DIRECT)
            until_helped(client)  # with the very photo that the device answered alone
            proxy.switch_to(OFFLINE)


@pytest.mark.slow
def test_after_one_timeout_calls_stop_waiting_until_the_cloud_is_back(device_zoo, proxy):
    with device(device_zoo, proxy.address, timeout=1) as edge, edge.client() as client:
        until_helped(client)
        proxy.switch_to(SILENT)
        assert "did not answer within 1 s" in client.predict("small", Image(UNSURE)).note
        eventually(lambda: "lately been too slow" in client.predict("small", Image(UNSURE)).note)
        assert edge.http.post("/v1/models/large:upload", content=SURE).status_code in (503, 504)
        edge.wait_for("is away")
        with pytest.raises(Unavailable, match="the cloud is away"):
            client.predict("large", Image(SURE))
        proxy.switch_to(OFFLINE)  # ends the silent connection
        proxy.switch_to(DIRECT)
        until_helped(client)


@pytest.mark.slow
def test_a_callers_deadline_is_met_with_the_local_answer(device_zoo, proxy):
    with device(device_zoo, proxy.address) as edge, Client(edge.address, timeout=8) as client:
        until_helped(client)
        proxy.switch_to(SILENT)
        reply = client.predict("small", Image(UNSURE))
        assert (reply.result.label, reply.answered_by) == ("red", "edge")
        assert "did not answer within" in reply.note


@pytest.mark.parametrize(("size", "admitted"), [(1, 4), (400, 2), (5000, 1)])
async def test_calls_to_the_cloud_are_bounded_in_number_and_size(
    cloud, monkeypatch, size, admitted
):
    monkeypatch.setattr(link, "MOST_CALLS", 4)
    monkeypatch.setattr(link, "MOST_BYTES", 1200)
    request = link.tensor_request("large", "raw", {"image": strings([SURE + bytes(size)])})
    way = link.Link(CloudSettings(address=cloud.address))
    for _ in range(2):  # the room comes back
        calls = (way.predict(request, PATIENCE) for _ in range(6))
        outcomes = await asyncio.gather(*calls, return_exceptions=True)
        refused = [isinstance(it, Unavailable) and "too many" in str(it) for it in outcomes]
        assert refused == [False] * admitted + [True] * (6 - admitted)
    await way.close()


def test_a_device_with_an_empty_zoo_is_ready_once_it_has_a_cloud(tmp_path, proxy):
    proxy.switch_to(OFFLINE)
    with device(tmp_path, proxy.address) as edge, edge.client() as client:
        assert edge.http.get("/readyz").status_code == 503
        proxy.switch_to(DIRECT)
        until_listed(client, "large")
        assert edge.http.get("/readyz").status_code == 200
        assert client.predict("large", Image(UNSURE)).result.label == "green"
