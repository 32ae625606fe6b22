"""TensorFlow Serving's own stubs, called as its users call them."""

from contextlib import contextmanager

import grpc
import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.framework.tensor_pb2 import TensorProto
from tensorflow_serving.apis import (
    classification_pb2,
    get_model_metadata_pb2,
    get_model_status_pb2,
    inference_pb2,
    input_pb2,
    model_management_pb2,
    model_pb2,
    model_service_pb2_grpc,
    predict_pb2,
    prediction_service_pb2_grpc,
    regression_pb2,
)

from tests.support.servers import PATIENCE

_EXAMPLE_REQUESTS = {
    "classify": classification_pb2.ClassificationRequest,
    "regress": regression_pb2.RegressionRequest,
}


@contextmanager
def refused(code, words=""):
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert (caught.value.code().name, words in caught.value.details()) == (code, True), caught.value


def model_spec(model, signature="", version=None, label=None):
    number = None if version is None else {"value": version}
    return model_pb2.ModelSpec(
        name=model, signature_name=signature, version=number, version_label=label
    )


def predict_request(model, inputs, signature="", outputs=(), **choice):
    """An input is a `TensorProto`, or anything from which TensorFlow makes one."""
    return predict_pb2.PredictRequest(
        model_spec=model_spec(model, signature, **choice),
        inputs={name: tf.make_tensor_proto(value) for name, value in inputs.items()},
        output_filter=outputs,
    )


def proto(dtype, shape, **fields):
    """A `TensorProto` filled by hand, and so not necessarily a valid one."""
    dimensions = {"dim": [{"size": size} for size in shape]}
    return TensorProto(dtype=tf.as_dtype(dtype).as_datatype_enum, tensor_shape=dimensions, **fields)


def example(**floats):
    features = {name: {"float_list": {"value": [value]}} for name, value in floats.items()}
    return tf.train.Example(features={"feature": features})


def example_input(*values):
    return input_pb2.Input(example_list={"examples": [example(x=value) for value in values]})


def examples_request(method, model, signature, given=None):
    given = example_input(2, 4) if given is None else given
    return _EXAMPLE_REQUESTS[method](model_spec=model_spec(model, signature), input=given)


def multi_request(model, methods_by_signature, values=(2, 4)):
    tasks = [
        {"model_spec": model_spec(model, signature), "method_name": f"tensorflow/serving/{method}"}
        for signature, method in methods_by_signature.items()
    ]
    return inference_pb2.MultiInferenceRequest(tasks=tasks, input=example_input(*values))


def sample(dtype):
    """A [2,2] tensor that holds the dtype's extremes."""
    kind = np.dtype(tf.as_dtype(dtype).as_numpy_dtype)
    if dtype == "string":
        values = [b"", "é".encode(), b'a "b"\n', b"x" * 200]
    elif dtype == "bool":
        values = [True, False, False, True]
    elif "int" in dtype:
        values = [np.iinfo(kind).min, np.iinfo(kind).max, 0, 7]
    else:
        values = [0.1, -2.5 + (1j if "complex" in dtype else 0), 0, 60000]
    return np.array(values, kind).reshape(2, 2)


def assert_same(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if expected.dtype.hasobject:
        assert actual.tolist() == expected.tolist()
    else:
        assert actual.tobytes() == expected.tobytes()


class TfClient:
    def __init__(self, address, credentials=None):
        options = [("grpc.max_receive_message_length", -1), ("grpc.use_local_subchannel_pool", 1)]
        self.channel = (
            grpc.secure_channel(address, credentials, options)
            if credentials
            else grpc.insecure_channel(address, options)
        )
        self.stub = prediction_service_pb2_grpc.PredictionServiceStub(self.channel)
        self.models = model_service_pb2_grpc.ModelServiceStub(self.channel)

    def respond(self, *arguments, **options):
        return self.stub.Predict(predict_request(*arguments, **options), PATIENCE)

    def predict(self, *arguments, **options):
        outputs = self.respond(*arguments, **options).outputs
        return {name: tf.make_ndarray(proto) for name, proto in outputs.items()}

    def y(self, signature, x=None):
        """The output of one of `assorted`'s signatures."""
        return self.predict("assorted", {} if x is None else {"x": x}, signature)["y"]

    def on_examples(self, method, *arguments):
        call = self.stub.Classify if method == "classify" else self.stub.Regress
        return call(examples_request(method, *arguments), PATIENCE)

    def metadata(self, model, fields=("signature_def",), **choice):
        request = get_model_metadata_pb2.GetModelMetadataRequest(
            model_spec=model_spec(model, **choice), metadata_field=fields
        )
        return self.stub.GetModelMetadata(request, PATIENCE)

    def status(self, model, **choice):
        request = get_model_status_pb2.GetModelStatusRequest(model_spec=model_spec(model, **choice))
        return self.models.GetModelStatus(request, PATIENCE).model_version_status

    def states(self, model, **choice):
        names = get_model_status_pb2.ModelVersionStatus.State
        return [(it.version, names.Name(it.state)) for it in self.status(model, **choice)]

    def reload(self, config, metadata=()):
        request = model_management_pb2.ReloadConfigRequest()
        text_format.Parse(config, request.config)
        return self.models.HandleReloadConfigRequest(request, PATIENCE, metadata)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.channel.close()
