"""The calls that the benchmark makes, each with the answer that it must get."""

from pathlib import Path
from typing import Any

import numpy as np

from peers.load import Call
from zoo_runtime.predictor import Predictor
from zoo_store.zoo import Zoo
from zooserve.inputs import Batch, Image, Input
from zooserve.tensors import Array, Tensors
from zooserve.tfserving import messages
from zooserve.tfserving.tensors import decode_tensor, encode_tensor
from zooserve.v1 import inference_pb2 as pb

NATIVE = "/zooserve.v1.Inference/Predict"
TF_SERVING = "/tensorflow.serving.PredictionService/Predict"


def digit_pixels(rows: int) -> Tensors:
    levels = np.random.default_rng(0).integers(256, size=(rows, 28, 28, 1), dtype=np.uint8)
    return {"pixels": levels / np.float32(255)}


def mnist(zoo: Zoo) -> Call:
    inputs = digit_pixels(1)
    expected = Predictor.open(zoo.version("mnist")).run(inputs)["probabilities"]

    def is_right(reply: bytes) -> bool:
        return _close(Batch.read(pb.PredictResponse.FromString(reply))["probabilities"], expected)

    return Call(NATIVE, "mnist", native_request("mnist", Batch(inputs)), is_right)


def cat_dog(data: Path) -> Call:
    """The test photo of median size."""
    photos = sorted((data / "cats_dogs/test/dog").iterdir(), key=lambda it: it.stat().st_size)
    return Call(
        NATIVE,
        "cat-dog",
        native_request("cat-dog", Image(photos[len(photos) // 2])),
        lambda reply: pb.PredictResponse.FromString(reply).classification.label == "dog",
    )


def through_tf_serving(zoo: Zoo, model: str, inputs: Tensors) -> Call:
    [(output, expected)] = Predictor.open(zoo.version(model)).run(inputs).items()
    request = messages.PredictRequest(model_spec={"name": model})
    for name, tensor in inputs.items():
        encode_tensor(tensor, request.inputs[name], as_content=True)  # as make_tensor_proto does

    def is_right(reply: bytes) -> bool:
        return _close(
            decode_tensor(messages.PredictResponse.FromString(reply).outputs[output]), expected
        )

    return Call(TF_SERVING, model, request.SerializeToString(), is_right)


def native_request(model: str, item: Input[Any]) -> bytes:
    request = pb.PredictRequest(model=model)
    item.write(request)
    return request.SerializeToString()


def _close(found: Array, expected: Array) -> bool:
    return bool(np.allclose(found, expected, atol=1e-4))
