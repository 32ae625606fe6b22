"""A valid request for every gRPC method and REST route, about one model of the `salary` kind."""

import shutil
from pathlib import Path

import grpc
from google.protobuf import json_format, message_factory

from tests.support.servers import PATIENCE
from zooserve.descriptors import POOL
from zooserve.v1 import inference_pb2 as pb

SALARY = Path(__file__).parents[1] / "stored_zoos/format-1/salary"
COLUMN = "YearsExperience"
NATIVE, STEERING = "zooserve.v1.Inference", "zooserve.v1.Steering"
PREDICTION, MODELS = "tensorflow.serving.PredictionService", "tensorflow.serving.ModelService"
OIP = "inference.GRPCInferenceService"


def salary_zoo(folder, *names):
    for name in names:
        shutil.copytree(SALARY / "1", folder / name / "1")
    return folder


def _infer(model):
    given = {"name": COLUMN, "datatype": "FP64", "shape": [1], "contents": {"fp64_contents": [5]}}
    return {"model_name": model, "inputs": [given], "outputs": [{"name": "prediction"}]}


def predict_calls(model):
    spec = {"model_spec": {"name": model}}
    tensor = {"dtype": "DT_DOUBLE", "tensor_shape": {"dim": [{"size": 1}]}, "double_val": [5]}
    example = {"features": {"feature": {"x": {"float_list": {"value": [1]}}}}}
    examples = {"input": {"example_list": {"examples": [example]}}}
    task = spec | {"method_name": "tensorflow/serving/regress"}
    return {
        f"{NATIVE}/Predict": {"model": model, "row": {COLUMN: 5}},
        f"{NATIVE}/PredictStream": {"model": model, "row": {COLUMN: 5}},
        f"{NATIVE}/ListModels": {"model": model},
        f"{PREDICTION}/Predict": {
            "model_spec": {"name": model, "signature_name": "raw"},
            "inputs": {COLUMN: tensor},
        },
        f"{PREDICTION}/Classify": spec | examples,
        f"{PREDICTION}/Regress": spec | examples,
        f"{PREDICTION}/MultiInference": {"tasks": [task]} | examples,
        f"{PREDICTION}/GetModelMetadata": spec | {"metadata_field": ["signature_def"]},
        f"{MODELS}/GetModelStatus": spec,
        f"{OIP}/ModelReady": {"name": model},
        f"{OIP}/ModelMetadata": {"name": model},
        f"{OIP}/ModelInfer": _infer(model),
        f"{OIP}/ModelStreamInfer": _infer(model),
    }


def admin_calls(model):
    return {
        f"{STEERING}/Promote": {"model": model, "version": 1},
        f"{STEERING}/RollBack": {"model": model},
        f"{OIP}/RepositoryModelLoad": {"model_name": model},
        f"{OIP}/RepositoryModelUnload": {"model_name": model},
    }


def describe(method):
    service, name = method.split("/")
    pool = pb.DESCRIPTOR.pool if service.startswith("zooserve") else POOL
    return pool.FindServiceByName(service).methods_by_name[name]


def encode(method, fields):
    request = message_factory.GetMessageClass(describe(method).input_type)()
    return json_format.ParseDict(fields, request).SerializeToString()


def call(channel, method, request, key=None, **options):
    """The status and the text of the outcome. `request` is its fields, or its bytes."""
    data = request if isinstance(request, bytes) else encode(method, request)
    metadata = [("authorization", f"Bearer {key}")] if key else None
    decode = message_factory.GetMessageClass(describe(method).output_type).FromString
    stub = channel.stream_stream(f"/{method}", None, decode)
    try:
        [response] = stub(iter([data]), timeout=PATIENCE, metadata=metadata, **options)
    except grpc.RpcError as error:
        return error.code().name, error.details()
    if isinstance(response, pb.PredictResponse) and response.HasField("error"):
        return response.error.status, response.error.message
    if failure := getattr(response, "error_message", ""):
        return "FAILED_IN_STREAM", failure
    return "OK", str(response)


def salary_zoo_with(folder, source, *models):
    """`salary`, and writable copies of these models of the zoo `source`."""
    folder = salary_zoo(folder, "salary")
    for model in models:
        shutil.copytree(source / model, folder / model, copy_function=shutil.copyfile)
    for path in folder.rglob("*"):
        path.chmod(0o755)
    return folder
