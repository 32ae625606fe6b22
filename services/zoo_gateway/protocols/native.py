"""The `zooserve.v1` gRPC service."""

import numpy as np

from zoo_gateway.access import Need
from zoo_gateway.answerer import Reply
from zoo_gateway.catalog import Catalog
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
        loaded = find_version(self._catalog, request)
        task, response = request.WhichOneof("input"), pb.PredictResponse()
        if task == "tensors":
            asked = request.tensors
            inputs = decode_tensors(asked.inputs)
            endpoint = loaded.endpoint_for(inputs.keys(), asked.signature)
            reply = await endpoint.predict(inputs, asked.outputs[:])
            encode_tensors(reply.outputs, response.tensors.outputs)
        elif task:
            endpoint = endpoint_for_task(loaded, task)
            reply = await endpoint.predict(_task_inputs(task, request))
            response.note = "".join(endpoint.notes(reply))
            _encode_task(task, reply, response)
        else:
            raise InvalidInput("the request has no input: set image, text_pair, row or tensors")
        _, response.cache, answerer = reply
        response.model, response.version = answerer.model, answerer.version
        response.id, response.answered_by = request.id, answerer.site
        return response

    async def list_models(self, request: pb.ListModelsRequest, _: object) -> pb.ListModelsResponse:
        describe = self._catalog.describe_own if request.own_only else self._catalog.describe
        return pb.ListModelsResponse(models=describe(request.model))


def find_version(catalog: Catalog, request: pb.PredictRequest) -> LoadedVersion:
    find = catalog.find_own if request.own_only else catalog.find
    chosen = request.WhichOneof("choice")
    return find(request.model, chosen and getattr(request, chosen))


def _encode_task(task: str, reply: Reply, response: pb.PredictResponse) -> None:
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
