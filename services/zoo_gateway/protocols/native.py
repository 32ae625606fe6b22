"""The `zooserve.v1` gRPC service."""

import numpy as np

from zoo_gateway.access import Need
from zoo_gateway.gateway import Gateway
from zoo_gateway.loaded import LoadedVersion
from zoo_gateway.protocols.rpc import Method
from zoo_gateway.protocols.tasks import endpoint_for_task
from zooserve.errors import InvalidInput, ZooserveError
from zooserve.tensors import Tensors, strings
from zooserve.v1 import inference_pb2 as pb
from zooserve.v1.tensors import decode_tensors, encode_tensors

SERVICE = pb.DESCRIPTOR.services_by_name["Inference"]


class NativeService:
    def __init__(self, gateway: Gateway) -> None:
        self._catalog = gateway.catalog
        self.methods = {
            "Predict": Method(self.predict, _model, needs=Need.PREDICT),
            "PredictStream": Method(self.predict, _model, _failure, Need.PREDICT),
            "ListModels": Method(self.list_models, needs=Need.ANY_KEY, about=_model),
        }

    async def predict(self, request: pb.PredictRequest, _: object) -> pb.PredictResponse:
        chosen = request.WhichOneof("choice")
        loaded = self._catalog.find(request.model, chosen and getattr(request, chosen))
        response = pb.PredictResponse(model=request.model, id=request.id)
        if request.HasField("tensors"):
            await _answer_tensors(loaded, request.tensors, response)
        else:
            await _answer_task(loaded, request, response)
        return response

    async def list_models(self, request: pb.ListModelsRequest, _: object) -> pb.ListModelsResponse:
        return pb.ListModelsResponse(models=self._catalog.describe(request.model))


async def _answer_tensors(
    loaded: LoadedVersion, request: pb.TensorInputs, response: pb.PredictResponse
) -> None:
    inputs = decode_tensors(request.inputs)
    name = request.signature
    endpoint = loaded.endpoint(name) if name else loaded.endpoint_for(inputs.keys())
    outputs, response.cache, answerer = await endpoint.predict(inputs, request.outputs)
    response.version, response.answered_by = answerer.version, answerer.site
    encode_tensors(outputs, response.tensors.outputs)


async def _answer_task(
    loaded: LoadedVersion, request: pb.PredictRequest, response: pb.PredictResponse
) -> None:
    task = request.WhichOneof("input")
    if task is None:
        raise InvalidInput("the request has no input: set image, text_pair, row or tensors")
    endpoint = endpoint_for_task(loaded, task)
    reply = await endpoint.predict(_task_inputs(task, request))
    response.cache, response.note = reply.cache, "".join(endpoint.notes(reply))
    response.version, response.answered_by = reply.answerer.version, reply.answerer.site
    if task == "image":
        response.classification.label = reply.outputs["label"][0]
        response.classification.probabilities.update(
            zip(reply.answerer.labels, reply.outputs["probabilities"][0].tolist(), strict=True)
        )
    elif task == "text_pair":
        response.score = reply.outputs["score"].item()
    else:
        response.prediction = reply.outputs["prediction"].item()


def _task_inputs(task: str, request: pb.PredictRequest) -> Tensors:
    if task == "image":
        return {"image": strings([request.image])}
    if task == "text_pair":
        return {"a": strings([request.text_pair.a]), "b": strings([request.text_pair.b])}
    inputs = {}
    for name, cell in request.row.fields.items():
        match cell.WhichOneof("kind"):
            case "number_value":
                inputs[name] = np.array([cell.number_value])
            case "string_value" | "null_value":  # null is a gap, as an empty cell is
                inputs[name] = strings([cell.string_value])
            case _:
                raise InvalidInput(f"input {name!r} must be a number or a string")
    return inputs


def _model(request: pb.PredictRequest) -> str:
    return request.model


def _failure(request: pb.PredictRequest, error: ZooserveError) -> pb.PredictResponse:
    failure = pb.Error(status=error.status, message=str(error))
    return pb.PredictResponse(model=request.model, id=request.id, error=failure)
