"""The JSON routes of `zooserve.v1`, and the console's files."""

import json

import jsonschema
import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from tests.support.console_zoo import ADMIN_KEY, KEYS, SALARY_KEY, add_version
from tests.support.servers import serve
from zoo_gateway.protocols.http import json_response
from zoo_gateway.protocols.native_rest.messages import write_prediction
from zooserve.v1 import inference_pb2 as pb
from zooserve.v1.tensors import encode_tensors

MODELS = "/zoo/v1/models"
ROW = {"row": {"YearsExperience": 5}}


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    root = tmp_path_factory.mktemp("native_rest")
    add_version(root / "zoo", "salary/1", report="<h1>Report</h1>")
    for name in ("salary/2", "other/1", "other/2"):
        add_version(root / "zoo", name)
    (root / "keys.toml").write_text(KEYS)
    with serve(root / "zoo", "--edge", "--keys-file", root / "keys.toml") as server:
        server.http.headers["authorization"] = f"Bearer {ADMIN_KEY}"
        yield server.wait_until_ready().http


def test_a_model_lists_versions_that_were_never_loaded(http):
    newest, oldest = http.get(f"{MODELS}/salary").json()["models"]
    assert (newest["state"], newest["roles"]) == ("available", ["live"])
    assert newest["signatures"]["raw"]["speedup"] > 1
    assert (oldest["state"], oldest["roles"], oldest["has_report"]) == ("stored", [], True)


def test_a_row_and_nested_lists_get_one_answer(http):
    one = http.post(f"{MODELS}/salary:predict", json=ROW).json()
    batch = {"tensors": {"inputs": {"YearsExperience": [5, 6]}}}
    many = http.post(f"{MODELS}/salary:predict", json=batch).json()
    assert many["tensors"]["outputs"]["prediction"][0] == pytest.approx(one["prediction"])


def test_an_explanation_has_stages_and_fits_its_schema(http):
    row = {"row": {"YearsExperience": 7.25}}
    first, second = (http.post(f"{MODELS}/salary:explain", json=row).json() for _ in range(2))
    assert (first["response"]["cache"], second["response"]["cache"]) == ("miss", "memory")
    assert "engine" in first["stage_seconds"] and "engine" not in second["stage_seconds"]
    schema = {"$ref": "#/components/schemas/zooserve.v1.Explanation"}
    components = http.get("/openapi.json").json()["components"]
    jsonschema.validate(first, schema | {"components": components})


def test_rolling_back_and_promoting(http):
    assert http.post(f"{MODELS}/other:rollback").json() == {"outcome": "other:1 is live."}
    promoted = http.post(f"{MODELS}/other:promote", json={"version": 2})
    assert promoted.json() == {"outcome": "other:2 is live."}


def test_a_report_is_sandboxed(http):
    report = http.get(f"{MODELS}/salary/versions/1/report")
    assert report.text == "<h1>Report</h1>"
    assert report.headers["content-security-policy"].startswith("sandbox;")
    assert http.get(f"{MODELS}/salary/versions/2/report").status_code == 404


def test_a_scoped_key_reaches_only_its_model(http):
    def send(method, path, body=None):
        headers = {"authorization": f"Bearer {SALARY_KEY}"}
        return http.request(method, MODELS + path, json=body, headers=headers)

    assert {it["name"] for it in send("GET", "").json()["models"]} == {"salary"}
    assert send("POST", "/salary:explain", ROW).status_code == 200
    assert send("POST", "/salary:predict", ROW | {"model": "other"}).status_code == 400
    for path in ("/other", "/salary/versions/1/report"):
        assert send("GET", path).status_code == 403
    for path in ("/other:predict", "/other:explain", "/salary:promote", "/salary:rollback"):
        assert send("POST", path, ROW).status_code == 403


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[]",
        b'{"nonsense": 1}',
        b'{"versio\xff": 1}',
        b'{"row": 3}',
        b'{"image": 3}',
        b'{"tensors": {"inputs": [1]}}',
        b'{"tensors": {"inputs": {"features": [[1], []]}}}',
    ],
)
def test_a_bad_body_is_the_callers_fault(http, body):
    assert http.post(f"{MODELS}/salary:predict", content=body).status_code == 400


def test_the_page_needs_no_key_and_may_not_be_framed(http):
    page = http.get("/", headers={"authorization": ""})
    assert page.status_code == 200
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int64", "uint8"])
def test_outputs_are_strict_json_that_loses_nothing(dtype):
    @given(arrays(dtype, array_shapes(min_dims=0)))
    def check(tensor):
        response = pb.PredictResponse()
        encode_tensors({"y": tensor}, response.tensors.outputs)
        text = json_response(write_prediction(response)).body
        written = json.loads(text, parse_constant=pytest.fail)["tensors"]["outputs"]["y"]
        np.testing.assert_array_equal(np.array(written, object).astype(dtype), tensor)

    check()
