"""TensorFlow Serving's `PredictionService` and `ModelService`."""

import functools

from zoo_gateway.access import Need
from zoo_gateway.gateway import Gateway
from zoo_gateway.loaded import LoadedVersion
from zoo_gateway.protocols.provenance import send_provenance, site_of
from zoo_gateway.protocols.rpc import Method
from zoo_gateway.protocols.tfserving import inference, status
from zoo_gateway.transport import Rpc
from zooserve.descriptors import POOL, Message
from zooserve.errors import FailedPrecondition, InvalidInput
from zooserve.tfserving import messages
from zooserve.tfserving.tensors import decode_inputs, encode_tensor

PREDICTION_SERVICE = POOL.FindServiceByName("tensorflow.serving.PredictionService")
MODEL_SERVICE = POOL.FindServiceByName("tensorflow.serving.ModelService")


class TfServingServices:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._catalog = gateway.catalog
        self._settings = gateway.settings
        method = functools.partial(Method, needs=Need.PREDICT)
        self.prediction_methods = {
            "Predict": method(self._predict, _model),
            "Classify": method(self._classify, _model),
            "Regress": method(self._regress, _model),
            "MultiInference": method(self._multi_inference, _model_of_tasks),
            "GetModelMetadata": method(self._metadata, about=_model),
        }
        self.model_methods = {
            "GetModelStatus": method(self._status, about=_model),
            "HandleReloadConfigRequest": Method(self._reload, needs=Need.ADMIN),
        }

    def _find(self, spec: Message) -> LoadedVersion:
        chosen = spec.WhichOneof("version_choice")
        choice = chosen and (spec.version.value if chosen == "version" else spec.version_label)
        return self._catalog.find(spec.name, choice)

    async def _predict(self, request: Message, rpc: Rpc) -> Message:
        spec = request.model_spec
        endpoint = inference.predict_endpoint(self._find(spec), spec.signature_name)
        inputs = decode_inputs(request.inputs, self._settings.max_message_bytes)
        outputs, _, answerer = reply = await endpoint.predict(inputs, request.output_filter)
        send_provenance(reply, rpc)
        response = messages.PredictResponse()
        inference.name_answerer(answerer, response.model_spec)
        for name, tensor in outputs.items():
            encode_tensor(tensor, response.outputs[name], self._settings.grpc.tensor_content)
        return response

    async def _classify(self, request: Message, rpc: Rpc) -> Message:
        return await inference.classify(self._for_examples(request.model_spec, rpc), request)

    async def _regress(self, request: Message, rpc: Rpc) -> Message:
        return await inference.regress(self._for_examples(request.model_spec, rpc), request)

    async def _multi_inference(self, request: Message, rpc: Rpc) -> Message:
        if not request.tasks:
            raise InvalidInput("Tasks is empty.")
        loaded = self._for_examples(request.tasks[0].model_spec, rpc)
        return await inference.multi_inference(loaded.alone, request)

    def _for_examples(self, spec: Message, rpc: Rpc) -> LoadedVersion:
        rpc.trailers = site_of(loaded := self._find(spec))
        return loaded

    async def _metadata(self, request: Message, _: Rpc) -> Message:
        if set(request.metadata_field) != {status.SIGNATURE_FIELD}:
            raise InvalidInput(f"metadata_field must be {status.SIGNATURE_FIELD!r}")
        return status.model_metadata(self._find(request.model_spec))

    async def _status(self, request: Message, _: Rpc) -> Message:
        spec = request.model_spec
        number = spec.version.value if spec.HasField("version") else None
        return status.model_status(self._catalog, spec.name, number)

    async def _reload(self, request: Message, _: Rpc) -> Message:
        if self._gateway.reload is None:
            raise FailedPrecondition(
                "this server follows its zoo; `zooserve tf-serving` takes a model config"
            )
        await self._gateway.reload(request.config)
        response = messages.ReloadConfigResponse()
        response.status.SetInParent()
        return response


def _model(request: Message) -> str:
    name: str = request.model_spec.name
    return name


def _model_of_tasks(request: Message) -> str:
    """Only this one is looked up: a request whose tasks name several is refused."""
    return _model(request.tasks[0]) if request.tasks else ""
