"""Cascades beside rollouts, keys and each other, and the accuracy of the starters' own."""

import psutil
import pytest
import trustme

from tests.support.colour_models import CASCADE, RGB, SURE, UNSURE, device, publish, until_listed
from tests.support.servers import PATIENCE, eventually, free_port, serve
from zoo_store.manifest import Cascade
from zooserve import Client, Image, Row
from zooserve.errors import NotFound, PermissionDenied, Unavailable


def test_without_a_cloud_nothing_leaves_the_device(device_zoo):
    with serve(device_zoo, "--edge", "--no-cache") as edge:
        with edge.wait_until_ready().client() as client:
            reply = client.predict("small", Image(UNSURE))
            with pytest.raises(NotFound):
                client.predict("large", Image(UNSURE))
        assert (reply.result.label, reply.answered_by, reply.note) == ("red", "", "")
        sockets = [
            connection
            for process in (psutil.Process(edge.process.pid), *edge.descendants())
            for connection in process.net_connections("inet")
        ]
        ports = {int(address.rpartition(":")[2]) for address in (edge.address, edge.url)}
        assert {connection.laddr.port for connection in sockets} == ports


def test_two_servers_pointed_at_each_other_make_one_hop(tmp_path, small):
    port = free_port()
    for zoo in ("one", "two"):
        publish(tmp_path / zoo, "small", small, cascade=Cascade(cloud_model="small", threshold=0.9))
    publish(tmp_path / "two", "extra", small)
    with (
        device(tmp_path / "one", f"127.0.0.1:{port}") as one,
        device(tmp_path / "two", one.address, "--port", port) as two,
        one.client() as first,
        two.client() as second,
    ):
        for client in (first, second):
            eventually(lambda c=client: c.predict("small", Image(UNSURE)).answered_by == "cloud")
        calls_before = batches(one) + batches(two)
        assert first.predict("small", Image(UNSURE + b"new")).note == ""
        assert batches(one) + batches(two) == calls_before + 2
        # Each could take the other's word that the model is still there.
        until_listed(first, "extra")
        (tmp_path / "two/extra").rename(tmp_path / "gone")
        eventually(lambda: not is_served(second, "extra"))
        assert not is_served(first, "extra")


def batches(server):
    lines = server.http.get("/metrics").text.splitlines()
    return sum(float(it.split()[-1]) for it in lines if it.startswith("zooserve_batch_calls_count"))


def is_served(client, model):
    try:
        return bool(client.predict(model, Image(SURE)))
    except NotFound:
        return False


@pytest.mark.slow
def test_new_versions_and_canaries_on_either_side_take_effect(tmp_path, small, large):
    publish(tmp_path / "cloud", "large", large, RGB[::-1])
    publish(tmp_path / "edge", "small", small, cascade=CASCADE)
    with (
        serve(tmp_path / "cloud", "--edge") as cloud,
        device(tmp_path / "edge", cloud.wait_until_ready().address) as edge,
        cloud.client() as direct,
        edge.client() as client,
    ):

        def outcome():
            reply = client.predict("small", Image(UNSURE))
            return reply.answered_by, reply.version, reply.result.label

        assert outcome() == ("cloud", 1, "green")
        publish(tmp_path / "cloud", "large", small)
        direct.promote("large", 2, force=True)
        assert outcome() == ("cloud", 2, "red")  # the very next call, in another order of labels

        client.promote("small", 1, pin=True)
        bold = Cascade(cloud_model="large", threshold=0.5)
        publish(tmp_path / "edge", "small", small, cascade=bold)
        client.promote("small", 2, canary=50)
        assert {outcome() for _ in range(40)} == {("cloud", 2, "red"), ("edge", 2, "red")}
        client.promote("small", 2, force=True)
        assert {outcome() for _ in range(10)} == {("edge", 2, "red")}


@pytest.mark.slow
def test_the_cloud_may_need_tls_and_a_key_which_is_not_the_callers(tmp_path, device_zoo, large):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    identity = authority.issue_cert("127.0.0.1")
    identity.cert_chain_pems[0].write_to_path(tmp_path / "cert.pem")
    identity.private_key_pem.write_to_path(tmp_path / "key.pem")
    key, callers_key = "the-devices-key-0123456789", "the-callers-key-0123456789"
    (tmp_path / "keys.toml").write_text(f'[[keys]]\nkey = "{callers_key}"\nmodels = ["small"]\n')
    publish(tmp_path / "cloud", "large", large, RGB[::-1])
    tls = ("--tls-cert", tmp_path / "cert.pem", "--tls-key", tmp_path / "key.pem")
    with serve(tmp_path / "cloud", "--edge", "--api-key", key, *tls) as cloud:
        trusting = (device_zoo, cloud.wait_until_ready().address, "--cloud-ca", tmp_path / "ca.pem")
        with (
            device(*trusting, "--cloud-key", key, "--keys-file", tmp_path / "keys.toml") as edge,
            Client(edge.address, key=callers_key, timeout=PATIENCE) as client,
        ):
            assert client.predict("small", Image(UNSURE)).answered_by == "cloud"
            assert [info.name for info in client.models()] == ["small"]
            with pytest.raises(PermissionDenied):
                client.predict("large", Image(SURE))
        with device(*trusting) as edge, edge.client() as client:
            assert "--cloud-key" in client.predict("small", Image(UNSURE)).note
            with pytest.raises(Unavailable, match="--cloud-key"):
                client.predict("large", Image(SURE))


@pytest.mark.slow
def test_the_starters_match_the_cloud_with_most_photos_staying(tmp_path, starter_zoo, real_data):
    for side, model in (("edge", "cat-dog-small"), ("cloud", "cat-dog")):
        (tmp_path / side).mkdir()
        (tmp_path / side / model).symlink_to(starter_zoo / model)
    files = sorted((real_data / "cats_dogs/test").glob("*/*.jpg"))
    with (
        serve(tmp_path / "cloud", "--edge") as cloud,
        device(tmp_path / "edge", cloud.wait_until_ready().address) as edge,
        cloud.client() as direct,
        edge.client() as client,
    ):
        clouds = [direct.predict("cat-dog", Image(file)) for file in files]
        cascaded = [client.predict("cat-dog-small", Image(file)) for file in files]

    def accuracy(replies):
        pairs = zip(replies, files, strict=True)
        return sum(reply.result.label == file.parent.name for reply, file in pairs) / len(files)

    assert not any(reply.note for reply in cascaded)
    assert accuracy(cascaded) >= accuracy(clouds) - 0.003
    assert sum(reply.answered_by == "edge" for reply in cascaded) >= 0.85 * len(files)


@pytest.mark.slow
def test_relayed_tables_defaults_and_examples_answer_as_in_the_cloud(tmp_path, starter_zoo):
    from tests.support.saved_models import half_plus_two

    half_plus_two(tmp_path / "cloud/half/1")
    (tmp_path / "cloud/salary").symlink_to(starter_zoo / "salary")
    (tmp_path / "edge").mkdir()
    requests = [
        ("salary:predict", {"signature_name": "raw", "instances": [{"YearsExperience": 60}]}),
        ("half:predict", {"signature_name": "with_defaults", "inputs": {"x": [[4.0]]}}),
        ("half:predict", {"signature_name": "with_defaults", "inputs": {"x2": [[4.0]]}}),
        ("half:regress", {"signature_name": "regress_x_to_y", "examples": [{"x": 2.0}]}),
    ]
    with (
        serve(tmp_path / "cloud", "--edge") as cloud,
        device(tmp_path / "edge", cloud.wait_until_ready().address) as edge,
        edge.client() as client,
    ):
        until_listed(client, "half")
        for path, body in requests:
            here, there = (it.http.post(f"/v1/models/{path}", json=body) for it in (edge, cloud))
            assert (here.status_code, here.json()) == (there.status_code, there.json())
            assert here.is_error or here.headers["zooserve-answered-by"] == "cloud"
        reply = client.predict("salary", Row({"YearsExperience": 60}))
        assert (reply.answered_by, "YearsExperience" in reply.note) == ("cloud", True)
