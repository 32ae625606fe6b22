"""Health, reflection, metrics, OpenAPI, and the generated files."""

import runpy

import jsonschema
import pytest
from google.protobuf.descriptor_pool import DescriptorPool
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from openapi_spec_validator import validate
from prometheus_client.parser import text_string_to_metric_families

from tests.support.tf_client import refused

SERVICES = {
    "zooserve.v1.Inference": "PredictStream",
    "tensorflow.serving.PredictionService": "MultiInference",
    "tensorflow.serving.ModelService": "GetModelStatus",
    "inference.GRPCInferenceService": "ModelInfer",
}
ROW = {"instances": [[1, 2]]}
TENSOR = {"name": "x", "datatype": "FP32", "shape": [1, 2], "data": [1, 2]}
EXAMPLES = {"signature_name": "regress_x_to_y", "examples": [{"x": 1.0}]}


def test_health(server, client):
    stub = health_pb2_grpc.HealthStub(client.channel)
    for service in ("", "PredictionService", "ModelService", *SERVICES):
        reply = stub.Check(health_pb2.HealthCheckRequest(service=service))
        assert reply.status == reply.SERVING
    with refused("NOT_FOUND"):
        stub.Check(health_pb2.HealthCheckRequest(service="other"))
    assert [server.http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]


def test_reflection_describes_every_service(client):
    database = ProtoReflectionDescriptorDatabase(client.channel)
    pool = DescriptorPool(database)
    described = {name: pool.FindServiceByName(name) for name in database.get_services()}
    assert all(method in described[name].methods_by_name for name, method in SERVICES.items())


def test_metrics_have_tensorflow_servings_names(server, client):
    def read():
        text = server.http.get("/metrics").text
        assert "# TYPE :tensorflow:serving:request_count counter" in text
        return {
            (
                it.name.removeprefix(":tensorflow:serving:"),
                *map(it.labels.get, sorted(it.labels)),
            ): (it.value)
            for family in text_string_to_metric_families(text)
            for it in family.samples
        }

    before = read()
    client.predict("linear", {"x": [[0.375, 11.0]]})
    server.http.post("/v1/models/linear:predict", json={"instances": [[0.375, 12]]})
    server.http.post("/v1/models/linear:predict", json={})
    server.http.post("/v1/models/made-up:predict", json=ROW)
    after = read()
    grown = {key: value - before.get(key, 0) for key, value in after.items()}
    assert grown["request_count_total", "linear", "OK"] == 2  # the parser adds `_total`
    assert grown["request_count_total", "linear", "INVALID_ARGUMENT"] == 1
    assert grown["request_count_total", "", "NOT_FOUND"] == 1
    assert grown["request_latency_count", "Predict", "GRPC", "linear"] == 1
    assert grown["request_latency_count", "predict", "REST", "linear"] == 1
    assert grown["runtime_latency_count", "Predict", "linear", "zooserve"] == 2
    assert ("request_latency_bucket", "Predict", "GRPC", "32.4", "linear") in after


@pytest.fixture(scope="module")
def openapi(server):
    return server.http.get("/openapi.json").json()


def test_the_openapi_document_is_valid(openapi):
    validate(openapi)
    assert {"/v1/models/{model}:upload", "/readyz", "/metrics"} <= openapi["paths"].keys()


def test_every_route_in_the_document_is_served(server, openapi):
    for template, operations in openapi["paths"].items():
        path = template.format(model="linear", version=1, choice=1, label="x")
        for method in operations:
            response = server.http.request(method, path)
            assert response.status_code != 405
            assert "The routes are listed" not in response.text and "Malformed" not in response.text


@pytest.mark.parametrize(
    ("template", "model", "body"),
    [
        ("/v1/models/{model}", "custom", None),
        ("/v1/models/{model}:predict", "linear", ROW),
        ("/v1/models/{model}:regress", "half_plus_two", EXAMPLES),
        ("/v2/models/{model}", "linear", None),
        ("/v2/models/{model}/infer", "linear", {"inputs": [TENSOR]}),
        ("/v2/repository/index", "", {"ready": False}),
    ],
)
def test_calls_match_their_schemas(server, openapi, template, model, body):
    def check(value, described):
        schema = described["content"]["application/json"]["schema"]
        jsonschema.validate(value, schema | {"components": openapi["components"]})

    [(method, operation)] = openapi["paths"][template].items()
    response = server.http.request(method, template.format(model=model), json=body)
    check(response.raise_for_status().json(), operation["responses"]["200"])
    if body:
        check(body, operation["requestBody"])


def test_the_generated_files_are_current(tmp_path, pytestconfig):
    root = pytestconfig.rootpath
    runpy.run_path(str(root / "scripts/generate_protos.py"))["main"](tmp_path)
    written = [path.relative_to(tmp_path) for path in tmp_path.rglob("*") if path.is_file()]
    assert len(written) == 3
    for path in written:
        assert (tmp_path / path).read_bytes() == (root / "proto" / path).read_bytes(), path
