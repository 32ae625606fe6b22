"""Who answers what while the cloud is well."""

import base64

import numpy as np
import pytest
import tritonclient.grpc as triton
from hypothesis import given
from hypothesis import strategies as st

from tests.support.colour_models import (
    CASCADE,
    LARGE,
    RGB,
    SMALL,
    SURE,
    UNSURE,
    device,
    flat,
    proxy_to,
    publish,
    until_listed,
)
from zoo_store.manifest import Cascade
from zooserve import Batch, Image, TextPair
from zooserve.errors import InvalidInput, NotFound

# Decoders ignore what follows an image, so this shows in the bytes sent if its photo leaves.
BALLAST = bytes(100_000)


@pytest.fixture(scope="module")
def proxy(cloud):
    with proxy_to(cloud) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def edge(tmp_path_factory, small, proxy):
    zoo = tmp_path_factory.mktemp("edge")
    publish(zoo, "small", small, cascade=CASCADE)
    publish(zoo, "alone", small)
    for name, counterpart in (("mismatched", "fruit"), ("orphan", "missing")):
        publish(zoo, name, small, cascade=Cascade(cloud_model=counterpart, threshold=0.9))
    with device(zoo, proxy.address) as server:
        yield server


@pytest.fixture(scope="module")
def client(edge):
    with edge.client() as client:
        until_listed(client, "large")
        yield client


@pytest.fixture
def ballast_sent(proxy):
    before = proxy.sent_bytes
    return lambda: (proxy.sent_bytes - before) // len(BALLAST)


def softmax(logits):
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def test_a_sure_photo_stays_on_the_device(client, ballast_sent):
    reply = client.predict("small", Image(SURE + BALLAST))
    assert (reply.result.label, reply.answered_by, reply.note) == ("red", "edge", "")
    assert ballast_sent() == 0


def test_an_unsure_photo_gets_the_clouds_answer_under_the_clouds_name(client):
    reply = client.predict("small", Image(UNSURE))
    assert (reply.answered_by, reply.model, reply.version, reply.note) == ("cloud", "large", 1, "")
    assert reply.result == client.predict("large", Image(UNSURE)).result
    assert reply.result.label == "green"


@given(st.lists(st.tuples(*[st.integers(0, 255)] * 3), min_size=1, max_size=6))
def test_each_row_is_the_devices_if_it_is_sure_and_else_the_clouds(client, colours):
    own, clouds = (softmax(np.array(colours) @ weights) for weights in (SMALL, LARGE))
    is_sure = own.max(axis=1, keepdims=True) >= CASCADE.threshold
    reply = client.predict("small", Batch({"image": [flat(*colour) for colour in colours]}))
    found = reply.result["probabilities"]
    np.testing.assert_allclose(found, np.where(is_sure, own, clouds), atol=1e-4)
    assert reply.result["label"].tolist() == [RGB[it].encode() for it in found.argmax(axis=1)]
    assert reply.answered_by == ("edge" if is_sure.all() else "cloud")


def test_only_the_unsure_rows_of_a_batch_leave(edge, client, ballast_sent):
    files = [SURE + BALLAST, UNSURE + BALLAST, SURE + BALLAST]
    rows = [{"b64": base64.b64encode(file).decode()} for file in files]
    body = {"signature_name": "raw", "instances": rows}
    response = edge.http.post("/v1/models/small:predict", json=body)
    assert [row["label"] for row in response.json()["predictions"]] == ["red", "green", "red"]
    assert response.json()["notes"] == ["answered on the device", "", "answered on the device"]
    assert response.headers["zooserve-answered-by"] == "cloud"
    assert ballast_sent() == 1


def test_the_outputs_asked_for_are_the_outputs_given(client):
    reply = client.predict("small", Batch({"image": [UNSURE]}, outputs=["label"]))
    assert {name: it.tolist() for name, it in reply.result.items()} == {"label": [b"green"]}
    with pytest.raises(InvalidInput, match="unknown output 'colour'"):
        client.predict("small", Batch({"image": [UNSURE]}, outputs=["colour"]))


def test_named_versions_tensors_and_plain_models_stay_local(client, ballast_sent):
    pixels = np.full((3000, 4, 4, 3), (110, 100, 0), np.uint8)
    replies = [
        client.predict("small", Image(UNSURE + BALLAST), version=1),
        client.predict("small", Batch({"pixels": pixels})),
        client.predict("alone", Image(UNSURE + BALLAST)),
    ]
    assert [(reply.answered_by, reply.note) for reply in replies] == [("edge", "")] * 3
    assert ballast_sent() == 0


@pytest.mark.parametrize(
    ("model", "why"), [("mismatched", "by these labels"), ("orphan", "does not serve missing")]
)
def test_nothing_is_sent_to_a_cloud_that_could_not_help(edge, client, ballast_sent, model, why):
    reply = client.predict(model, Image(UNSURE + BALLAST))
    assert (reply.result.label, reply.answered_by) == ("red", "edge")
    assert why in reply.note
    assert why in edge.output
    assert ballast_sent() == 0


def test_a_bad_photo_is_refused_on_the_device(client, ballast_sent):
    with pytest.raises(InvalidInput, match="row 0"):
        client.predict("small", Image(BALLAST))
    assert ballast_sent() == 0


def test_a_model_that_the_device_lacks_is_relayed_on_every_protocol(edge, client):
    for version in (None, 1):
        reply = client.predict("large", Image(UNSURE), version=version)
        assert (reply.result.label, reply.answered_by) == ("green", "cloud")
    upload = edge.http.post("/v1/models/large:upload", content=UNSURE)
    assert upload.json()["predictions"][0]["label"] == "green"
    assert upload.headers["zooserve-answered-by"] == "cloud"
    pixels = np.full((1, 4, 4, 3), (0, 0, 250), np.uint8)
    rest = edge.http.post("/v1/models/large:predict", json={"instances": pixels.tolist()})
    assert np.argmax(rest.json()["predictions"]) == 0
    with triton.InferenceServerClient(edge.address) as oip:
        tensor = triton.InferInput("pixels", pixels.shape, "UINT8")
        tensor.set_data_from_numpy(pixels)
        assert oip.infer("large", [tensor]).as_numpy("probabilities").argmax() == 0


def test_a_relayed_model_is_listed_and_described_as_the_cloud_does(edge, cloud, client):
    roles = {info.name: list(info.roles) for info in client.models()}
    assert (roles["small"], roles["large"]) == (["live"], ["live", "in the cloud"])
    for path in ("/v1/models/large", "/v2/models/large", "/v2/models/large/ready"):
        here, there = edge.http.get(path), cloud.http.get(path)
        assert (here.status_code, here.content) == (200, there.content)
    metadata = edge.http.get("/v1/models/large/metadata").json()["metadata"]
    assert metadata["signature_def"]["signature_def"].keys() == {"raw", "serving_default"}
    assert "large" in {it["name"] for it in edge.http.post("/v2/repository/index").json()}


@pytest.mark.parametrize(
    ("model", "item", "version", "error", "words"),
    [
        ("large", Image(b"text"), None, InvalidInput, "row 0"),
        ("large", TextPair("a", "b"), None, InvalidInput, "takes an image"),
        ("large", Image(SURE), 7, NotFound, "the cloud serves: 1"),
        ("large", Image(SURE), "beta", NotFound, "the cloud serves: 1"),
        ("small", Image(SURE), 7, NotFound, "version 1 is available"),
        ("nothing", Image(SURE), None, NotFound, "the cloud has no 'nothing' either"),
    ],
)
def test_mistakes_are_named(client, model, item, version, error, words):
    with pytest.raises(error, match=words):
        client.predict(model, item, version=version)
