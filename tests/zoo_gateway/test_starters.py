"""The starters through a running gateway on Ray, with the cache off."""

import asyncio
import base64
import csv
import gzip

import grpc
import numpy as np
import psutil
import pytest
from scipy.stats import spearmanr

from tests.support import digit_pictures, photos
from zooserve import AsyncClient, Batch, Image, Row, TextPair
from zooserve.errors import FailedPrecondition, InvalidInput, NotFound, ResourceExhausted

PHOTO = photos.encode(photos.quadrants(), "JPEG")
PIXELS = np.random.default_rng(0).random((5, 28, 28, 1), dtype=np.float32)


@pytest.fixture(scope="module")
def client(starter_server):
    with starter_server.client() as client:
        yield client


def drawn(digit):
    random = np.random.default_rng(digit)
    return digit_pictures.scan(digit_pictures.pen_strokes(digit, random), random)


def test_all_five_serve_from_their_compiled_copies(client):
    found = {it.name: (it.state, it.signatures["raw"].engine) for it in client.models()}
    assert found.keys() == {"cat-dog", "cat-dog-small", "mnist", "salary", "text-similarity"}
    assert all(state == "available" and "litert" in engine for state, engine in found.values())


def test_each_task_gets_an_answer_of_its_own_shape(client):
    digit = client.predict("mnist", Image(drawn(3)))
    assert (digit.result.label, digit.version, digit.cache) == ("3", 1, "off")
    assert digit.result.confidence == max(digit.result.probabilities.values())
    assert client.predict("cat-dog", Image(PHOTO)).result.probabilities.keys() == {"cat", "dog"}
    alike = client.predict("text-similarity", TextPair("A man plays guitar", "一个男人在弹吉他"))
    unlike = client.predict("text-similarity", TextPair("A man plays guitar", "Taxes rose in May"))
    assert alike.result > 0.8 > 0.3 > unlike.result
    near, far = (client.predict("salary", Row({"YearsExperience": it})) for it in (5, 60))
    assert (round(near.result, -3), near.note) == (73_000, "")
    assert far.note.startswith("extrapolated")


def test_both_signatures_take_many_rows(client):
    raw = client.predict("mnist", Batch({"image": [drawn(digit) for digit in (0, 1, 7)]})).result
    assert raw["label"].tolist() == [b"0", b"1", b"7"]
    probabilities = client.predict("mnist", Batch({"pixels": PIXELS})).result["probabilities"]
    np.testing.assert_allclose(probabilities.sum(axis=1), np.ones(5), atol=1e-5)
    years = np.linspace(1, 13, 50_000)
    salaries = client.predict("salary", Batch({"YearsExperience": years})).result["prediction"]
    assert np.corrcoef(years, salaries)[0, 1] == pytest.approx(1)


def test_an_unmodified_tf_serving_client_gets_tensorflows_own_answer(starter_server, starter_zoo):
    import tensorflow as tf
    from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

    request = predict_pb2.PredictRequest(model_spec={"name": "mnist"})
    request.inputs["pixels"].CopyFrom(tf.make_tensor_proto(PIXELS))
    with grpc.insecure_channel(starter_server.address) as channel:
        response = prediction_service_pb2_grpc.PredictionServiceStub(channel).Predict(request)
    model = tf.saved_model.load(str(starter_zoo / "mnist/1"))
    expected = model.signatures["serving_default"](pixels=PIXELS)["probabilities"]
    np.testing.assert_allclose(
        tf.make_ndarray(response.outputs["probabilities"]), expected, atol=1e-4
    )


def test_rest_takes_an_image_as_a_body_a_form_or_json(starter_server):
    http, file = starter_server.http, drawn(7)
    body = {"signature_name": "raw", "instances": [{"b64": base64.b64encode(file).decode()}]}
    replies = [
        http.post("/v1/models/mnist:upload", content=file),
        http.post("/v1/models/mnist:upload", files={"file": ("seven.png", file)}),
        http.post("/v1/models/mnist:predict", json=body),
    ]
    assert [reply.json()["predictions"][0]["label"] for reply in replies] == ["7"] * 3
    assert [http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]


@pytest.mark.parametrize(
    ("model", "item", "error", "message"),
    [
        ("minst", Image(PHOTO), NotFound, "the models are: 'cat-dog', 'cat-dog-small', 'mnist'"),
        ("cat-dog", Image(b"plain text"), InvalidInput, "input 'image'.*not an image"),
        ("salary", Image(PHOTO), InvalidInput, "takes a table row, not an image"),
        ("salary", Row({"years": 5}), InvalidInput, "unknown input 'years'.*'YearsExperience'"),
        ("salary", Row({"YearsExperience": np.inf}), InvalidInput, "YearsExperience"),
        ("mnist", Batch({"pixels": PIXELS[0]}), InvalidInput, r"\[n,28,28,1\].* \[28,28,1\]"),
        ("mnist", Batch({"pixels": PIXELS.astype(float)}), InvalidInput, "float32.*float64"),
        ("mnist", Batch({"pixels": PIXELS[:0]}), InvalidInput, "empty"),
        ("mnist", Batch({"pixels": PIXELS}, "rwa"), FailedPrecondition, "'raw', 'serving_default'"),
        ("mnist", Batch({"pixels": PIXELS}, outputs=["y"]), InvalidInput, "are: 'probabilities'"),
        ("text-similarity", Batch({"a": ["x"], "b": ["y", "z"]}), InvalidInput, "same number"),
        ("cat-dog", Batch({"image": [b""] * 5000}), ResourceExhausted, "limit is 1,783"),
    ],
)
def test_bad_input_is_named_with_what_was_expected(client, model, item, error, message):
    with pytest.raises(error, match=message):
        client.predict(model, item)


async def test_a_bad_request_neither_fails_its_neighbours_nor_changes_their_answers(starter_server):
    ids = np.random.default_rng(0).integers(5, 1000, (40, 1, 8), dtype=np.int32)
    ids[::4] = 10**9  # valid in shape and type, so only the engine can refuse them
    items = [Batch({"token_ids": row}) for row in ids]
    async with AsyncClient(starter_server.address, timeout=120) as client:
        together = await asyncio.gather(
            *(client.predict("text-similarity", item) for item in items), return_exceptions=True
        )
        for place, (item, outcome) in enumerate(zip(items, together, strict=True)):
            if place % 4 == 0:
                assert isinstance(outcome, InvalidInput)
            else:
                alone = await client.predict("text-similarity", item)
                np.testing.assert_array_equal(
                    outcome.result["embedding"], alone.result["embedding"]
                )


def test_a_stream_answers_in_order_and_outlives_a_bad_item(client):
    rows = [Row({"YearsExperience": "many" if place == 3 else place}) for place in range(1000)]
    outcomes = list(client.stream("salary", rows))
    assert isinstance(outcomes.pop(3), InvalidInput)
    assert len(outcomes) == 999
    assert np.all(np.diff([reply.result for reply in outcomes]) > 0)


def test_a_stream_raises_what_its_inputs_raised(client, tmp_path):
    with pytest.raises(FileNotFoundError):
        list(client.stream("mnist", map(Image, [drawn(1), tmp_path / "absent.png"])))


def test_neither_the_gateway_nor_a_replica_loads_tensorflow(starter_server):
    gateway = psutil.Process(starter_server.process.pid)
    tree = [gateway, *starter_server.descendants()]
    assert sum("ServeReplica" in " ".join(process.cmdline()) for process in tree) == 5
    assert not [
        it for process in tree for it in process.memory_maps() if "libtensorflow" in it.path
    ]


def test_mnist_test_set(client, real_data):
    def read(name, skip):
        return np.frombuffer(
            gzip.decompress((real_data / "mnist" / name).read_bytes())[skip:], "u1"
        )

    pixels = read("t10k-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28, 1) / np.float32(255)
    found = (
        client.predict("mnist", Batch({"pixels": pixels})).result["probabilities"].argmax(axis=1)
    )
    assert np.mean(found == read("t10k-labels-idx1-ubyte.gz", 8)) >= 0.993


def test_cats_and_dogs_test_set(client, real_data):
    files = sorted((real_data / "cats_dogs/test").glob("*/*.jpg"))
    labels = [reply.result.label for reply in client.stream("cat-dog", map(Image, files))]
    assert np.mean(np.array(labels) == [file.parent.name for file in files]) >= 0.99


def test_sts_benchmark_test_set(client, real_data):
    with (real_data / "stsb/stsb-en-test.csv").open(encoding="utf-8", newline="") as file:
        a, b, truth = zip(*csv.reader(file), strict=True)
    scores = client.predict("text-similarity", Batch({"a": a, "b": b})).result["score"]
    assert spearmanr(scores, list(map(float, truth))).statistic >= 0.84


def test_salary_is_least_squares_on_all_rows(client, real_data):
    years, salaries = np.loadtxt(real_data / "salary/Salary.csv", delimiter=",", skiprows=1).T
    found = client.predict("salary", Batch({"YearsExperience": years})).result["prediction"]
    np.testing.assert_allclose(found, np.polyval(np.polyfit(years, salaries, 1), years), rtol=1e-3)
