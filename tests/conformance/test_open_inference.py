"""The Open Inference Protocol, through tritonclient with its defaults."""

import json
import queue

import numpy as np
import pytest
import tritonclient.grpc
import tritonclient.http
from tritonclient.grpc import service_pb2, service_pb2_grpc
from tritonclient.utils import InferenceServerException

from tests.support.conformance_models import OIP_DTYPES
from tests.support.saved_models import CUSTOM_OP
from tests.support.servers import PATIENCE
from tests.support.tf_client import assert_same, refused, sample
from tests.support.triton import Triton, datatype

X = np.array([[1, 2], [3, 4]], "float32")
SAMPLES = {dtype: sample(dtype) for dtype in OIP_DTYPES}
INPUT = {"name": "x", "datatype": "FP32", "shape": [1, 2]}


@pytest.fixture(params=[tritonclient.grpc, tritonclient.http], ids=["grpc", "http"])
def triton(request, server):
    with Triton(request.param, server) as triton:
        yield triton


@pytest.fixture
def stub(client):
    return service_pb2_grpc.GRPCInferenceServiceStub(client.channel)


def status_of(call, *arguments, **options):
    with pytest.raises(InferenceServerException) as caught:
        call(*arguments, **options)
    assert "decoding the response" not in caught.value.message()
    return caught.value.status().removeprefix("StatusCode.")


def test_health(triton):
    client = triton.client
    assert client.is_server_live() and client.is_server_ready()
    assert client.is_model_ready("linear") and client.is_model_ready("half_plus_two", "123")
    assert not any(client.is_model_ready(*it) for it in [("custom",), ("nobody",), ("linear", "2")])


def test_server_metadata(triton):
    metadata = triton.look_up("get_server_metadata")
    assert metadata["name"] == "zooserve" and metadata["version"]
    assert {"binary_tensor_data", "model_repository"} <= set(metadata["extensions"])


def test_model_metadata(triton):
    metadata = triton.look_up("get_model_metadata", "linear")
    for tensor in metadata["inputs"] + metadata["outputs"]:
        tensor["shape"] = list(map(int, tensor["shape"]))
    assert metadata == {
        "name": "linear",
        "versions": ["1"],
        "platform": "tensorflow_savedmodel",
        "inputs": [{"name": "x", "datatype": "FP32", "shape": [-1, 2]}],
        "outputs": [{"name": "y", "datatype": "FP32", "shape": [-1, 2]}],
    }


def test_the_index(triton, server):
    index = triton.look_up("get_model_repository_index")
    models = {it["name"]: it for it in (index if type(index) is list else index["models"])}
    assert (models["half_plus_two"]["version"], models["linear"]["state"]) == ("123", "READY")
    assert models["custom"]["state"] == "UNAVAILABLE" and CUSTOM_OP in models["custom"]["reason"]
    ready = server.http.post("/v2/repository/index", json={"ready": True}).json()
    assert {it["name"] for it in ready} == models.keys() - {"custom"}


def test_infer_names_the_version_and_echoes_the_id(triton):
    result = triton.infer("linear", {"x": X}, model_version="1", request_id="7", priority=1)
    assert_same(result.as_numpy("y"), X * 2)
    reply = triton.reply(result)
    assert (reply["model_name"], reply["model_version"], reply["id"]) == ("linear", "1", "7")


def test_every_datatype(triton):
    result = triton.infer("assorted", SAMPLES)
    for dtype, tensor in SAMPLES.items():
        assert_same(result.as_numpy(f"{dtype}_echo"), tensor)


def test_only_the_outputs_asked_for_in_their_order(triton):
    names = ["uint8_echo", "bool_echo"]
    outputs = list(map(triton.module.InferRequestedOutput, names))
    reply = triton.reply(triton.infer("assorted", SAMPLES, outputs=outputs))
    assert [it["name"] for it in reply["outputs"]] == names


def test_top_classes(triton):
    wanted = [triton.module.InferRequestedOutput("y", class_count=1)]
    best = triton.infer("linear", {"x": X}, outputs=wanted).as_numpy("y")
    assert best.tolist() == [[b"4.000000:1"], [b"8.000000:1"]]


def test_errors(triton):
    def expect(grpc_status, http_status, *call, **options):
        wanted = grpc_status if triton.module is tritonclient.grpc else http_status
        assert status_of(*call, **options) == wanted

    expect("NOT_FOUND", "404", triton.infer, "nobody", {"x": X})
    expect("NOT_FOUND", "404", triton.infer, "linear", {"x": X}, model_version="2")
    expect("NOT_FOUND", "404", triton.client.get_model_metadata, "nobody")
    expect("INVALID_ARGUMENT", "400", triton.infer, "linear", {"z": X})
    expect("INVALID_ARGUMENT", "400", triton.infer, "linear", {"x": X.astype("int32")})
    unknown = [triton.module.InferRequestedOutput("z")]
    expect("INVALID_ARGUMENT", "400", triton.infer, "linear", {"x": X}, outputs=unknown)
    expect("UNAVAILABLE", "503", triton.client.load_model, "linear")
    expect("UNAVAILABLE", "503", triton.client.unload_model, "linear")
    expect("UNIMPLEMENTED", "404", triton.client.get_model_config, "linear")


def test_a_stream_answers_in_order_and_outlives_an_error(server):
    answers = queue.SimpleQueue()
    with Triton(tritonclient.grpc, server) as triton:
        triton.client.start_stream(lambda result, error: answers.put(error or result))
        for index in range(20):
            model = "nobody" if index == 3 else "linear"
            triton.client.async_stream_infer(model, triton.inputs({"x": X + index}))
        found = [answers.get(timeout=PATIENCE) for _ in range(20)]
    assert "Latest(nobody)" in found[3].message()
    for index in set(range(20)) - {3}:
        assert_same(found[index].as_numpy("y"), (X + index) * 2)


@pytest.mark.parametrize(
    ("kind", "field", "values", "words"),
    [
        ("BOOL", "bool", [True, False], "but it is bool"),
        ("INT8", "int", [-128, 127], "but it is int8"),
        ("INT8", "int", [0, 128], "outside the range of INT8"),
        ("UINT16", "uint", [0, 65535], "but it is uint16"),
        ("INT64", "int64", [-(1 << 63), 1], "but it is int64"),
        ("UINT64", "uint64", [(1 << 64) - 1, 1], "but it is uint64"),
        ("FP64", "fp64", [0.1, np.nan], "but it is float64"),
        ("BYTES", "bytes", [b"a", b""], "but it is string"),
    ],
)
def test_each_datatype_is_read_from_its_own_field_and_never_cast(stub, kind, field, values, words):
    inputs = [INPUT | {"datatype": kind, "contents": {f"{field}_contents": values}}]
    with refused("INVALID_ARGUMENT", words):
        stub.ModelInfer(service_pb2.ModelInferRequest(model_name="linear", inputs=inputs))


def test_typed_contents_come_back_raw(stub):
    def echo(**contents):
        inputs = [INPUT | {"contents": contents}]
        return stub.ModelInfer(service_pb2.ModelInferRequest(model_name="linear", inputs=inputs))

    [raw] = echo(fp32_contents=[0.1, np.nan]).raw_output_contents
    np.testing.assert_array_equal(np.frombuffer(raw, "float32"), np.float32([0.2, np.nan]))
    with refused("INVALID_ARGUMENT", "takes 2 values"):
        echo(fp64_contents=[1, 2])


@pytest.mark.parametrize(
    ("changes", "raw"),
    [
        ({"contents": {"fp32_contents": [1, 2]}}, [bytes(8)]),
        ({}, [bytes(8), bytes(8)]),
        ({}, [bytes(7)]),
        ({"datatype": "FP16"}, []),
        ({"datatype": "FLOAT"}, [bytes(8)]),
        ({"shape": [-1, 2]}, [bytes(8)]),
        ({"shape": [1 << 35, 2]}, [bytes(8)]),
        ({"shape": [1 << 35], "datatype": "BYTES"}, [bytes(8)]),
    ],
)
def test_grpc_tensors_that_do_not_fit(stub, changes, raw):
    request = service_pb2.ModelInferRequest(
        model_name="linear", inputs=[INPUT | changes], raw_input_contents=raw
    )
    with refused("INVALID_ARGUMENT"):
        stub.ModelInfer(request)


def test_json_and_binary_tensors_mix(server):
    with Triton(tritonclient.http, server) as triton:
        inputs, outputs = [], []
        for dtype, tensor in SAMPLES.items():
            binary = dtype.endswith("float16")
            inputs.append(tritonclient.http.InferInput(dtype, [2, 2], datatype(tensor)))
            inputs[-1].set_data_from_numpy(tensor, binary)
            outputs.append(tritonclient.http.InferRequestedOutput(f"{dtype}_echo", binary))
        result = triton.client.infer("assorted", inputs, outputs=outputs)
        as_json = [tritonclient.http.InferRequestedOutput("float16_echo", binary_data=False)]
        assert status_of(triton.client.infer, "assorted", inputs, outputs=as_json) == "400"
    for dtype in SAMPLES.keys() - {"string"}:
        assert_same(result.as_numpy(f"{dtype}_echo"), SAMPLES[dtype])
    assert result.get_output("string_echo")["data"] == [
        it.decode() for it in SAMPLES["string"].flat
    ]


@pytest.mark.parametrize("algorithm", ["gzip", "deflate"])
def test_compression(server, algorithm):
    options = {f"{side}_compression_algorithm": algorithm for side in ("request", "response")}
    with Triton(tritonclient.http, server) as triton:
        assert_same(triton.infer("linear", {"x": X}, **options).as_numpy("y"), X * 2)


@pytest.mark.parametrize("data", [[1, 2], [[1, 2]]])
def test_plain_json_is_answered_in_kind(server, data):
    reply = server.http.post("/v2/models/linear/infer", json={"inputs": [INPUT | {"data": data}]})
    assert reply.json()["outputs"] == [INPUT | {"name": "y", "data": [2, 4]}]


@pytest.mark.parametrize(
    ("changes", "binary"),
    [
        ({}, b""),
        ({"data": [1]}, b""),
        ({"data": [1, "2"]}, b""),
        ({"data": [1, 2], "shape": [-1, 2]}, b""),
        ({"data": [1, 2], "shape": [1 << 35, 2]}, b""),
        ({"data": [1, 2], "datatype": "FP16"}, b""),
        ({"data": [1, 2]}, bytes(8)),
        ({"parameters": {"binary_data_size": 8}}, bytes(7)),
        ({"parameters": {"binary_data_size": 9}}, bytes(8)),
        ({"parameters": {"binary_data_size": -8}}, bytes(8)),
    ],
)
def test_rest_tensors_that_do_not_fit(server, changes, binary):
    header = json.dumps({"inputs": [INPUT | changes]}).encode()
    length = {"Inference-Header-Content-Length": str(len(header))}
    response = server.http.post("/v2/models/linear/infer", content=header + binary, headers=length)
    assert response.status_code == 400 and response.json()["error"]


def test_a_wrong_verb(server):
    response = server.http.get("/v2/models/linear/infer")
    assert response.status_code == 405 and response.json()["error"]
