"""Image files reach an imported model's `raw` signature over every protocol, with one answer."""

import base64
import io

import numpy as np
import pytest
import tritonclient.grpc
import tritonclient.http
from PIL import Image

import zooserve
from tests.support.tf_client import refused
from tests.support.triton import Triton

LABELS = ("red", "green", "blue")
PIXELS = np.random.default_rng(0).integers(0, 256, (2, 8, 8, 3), "uint8")
SCALED = (PIXELS / 255).astype("float32")
UPLOAD = "/v1/models/colours:upload"


def png(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()


FILES = list(map(png, PIXELS))


@pytest.fixture(scope="module")
def expected(client):
    return pytest.approx(client.predict("colours", {"pixels": SCALED})["output_0"], abs=1e-5)


def test_tensorflow_serving_names_the_signature(server, client, expected):
    outputs = client.predict("colours", {"image": FILES}, "raw")
    assert outputs["probabilities"] == expected
    labels = [LABELS[best] for best in outputs["probabilities"].argmax(axis=1)]
    assert outputs["label"].astype(str).tolist() == labels

    rows = [{"b64": base64.b64encode(file).decode()} for file in FILES]
    body = {"signature_name": "raw", "instances": rows}
    predictions = server.http.post("/v1/models/colours:predict", json=body).json()["predictions"]
    assert np.array([it["probabilities"] for it in predictions]) == expected
    with refused("INVALID_ARGUMENT"):
        client.predict("colours", {"image": [b"no image"]}, "raw")


@pytest.mark.parametrize("module", [tritonclient.grpc, tritonclient.http])
def test_open_inference_chooses_by_input_names(server, module, expected):
    images = {"image": np.array(FILES, object)}
    with Triton(module, server) as triton:
        assert triton.infer("colours", images).as_numpy("probabilities") == expected
        assert triton.infer("colours", {"pixels": SCALED}).as_numpy("output_0") == expected
        wanted = [module.InferRequestedOutput("probabilities", class_count=3)]
        ranked = triton.infer("colours", images, outputs=wanted).as_numpy("probabilities")
    assert sorted(it.decode().split(":", 1)[1] for it in ranked[0]) == [
        "0:red",
        "1:green",
        "2:blue",
    ]


def test_the_native_client(server, expected):
    with server.client() as client:
        replies = client.stream("colours", map(zooserve.Image, FILES))
        found = [[it.result.probabilities[label] for label in LABELS] for it in replies]
        batch = client.predict("colours", zooserve.Batch({"image": FILES}))
    assert np.array(found) == expected and batch.result["probabilities"] == expected


def test_upload_takes_a_file_or_a_form(server, expected):
    def probabilities(**content):
        predictions = server.http.post(UPLOAD, **content).json()["predictions"]
        return [[it["probabilities"][label] for label in LABELS] for it in predictions]

    assert np.array([probabilities(content=file)[0] for file in FILES]) == expected
    assert np.array(probabilities(files=[("file", file) for file in FILES])) == expected


def test_upload_refusals(server):
    form = server.http.build_request("POST", UPLOAD, files=[("file", file) for file in FILES])
    kind = {"Content-Type": form.headers["Content-Type"]}
    for path, content, headers in (
        (UPLOAD, b"", {}),
        (UPLOAD, b"no image", {}),
        (UPLOAD, b"no form", kind),
        (UPLOAD, form.read()[:-60], kind),
        (UPLOAD, form.read(), {"Content-Type": "multipart/form-data"}),
        ("/v1/models/linear:upload", FILES[0], {}),
    ):
        assert server.http.post(path, content=content, headers=headers).status_code == 400, content
