"""TensorFlow Serving's `PredictionService` and `ModelService`."""

from zoo_gateway.endpoint import NOT_CACHED
from zoo_gateway.gateway import Gateway
from zoo_gateway.loaded import LoadedVersion
from zoo_gateway.protocols.rpc import CACHE_KEY, Context, Method, require_admin_caller
from zoo_gateway.protocols.tfserving import inference, status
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
        self.prediction_methods = {
            "Predict": Method(self._predict, _model),
            "Classify": Method(self._classify, _model),
            "Regress": Method(self._regress, _model),
            "MultiInference": Method(self._multi_inference, _model_of_tasks),
            "GetModelMetadata": Method(self._metadata),
        }
        self.model_methods = {
            "GetModelStatus": Method(self._status),
            "HandleReloadConfigRequest": Method(self._reload),
        }

    def _find(self, spec: Message) -> LoadedVersion:
        chosen = spec.WhichOneof("version_choice")
        choice = chosen and (spec.version.value if chosen == "version" else spec.version_label)
        return self._catalog.find(spec.name, choice)

    async def _predict(self, request: Message, context: Context) -> Message:
        spec = request.model_spec
        endpoint = inference.predict_endpoint(self._find(spec), spec.signature_name)
        inputs = decode_inputs(request.inputs, self._settings.max_message_bytes)
        outputs, cache, answerer = await endpoint.predict(inputs, request.output_filter)
        if cache != NOT_CACHED:
            context.set_trailing_metadata(((CACHE_KEY, cache),))
        response = messages.PredictResponse()
        inference.name_answerer(answerer, response.model_spec)
        for name, tensor in outputs.items():
            encode_tensor(tensor, response.outputs[name], self._settings.grpc.tensor_content)
        return response

    async def _classify(self, request: Message, _: Context) -> Message:
        return await inference.classify(self._find(request.model_spec), request)

    async def _regress(self, request: Message, _: Context) -> Message:
        return await inference.regress(self._find(request.model_spec), request)

    async def _multi_inference(self, request: Message, _: Context) -> Message:
        if not request.tasks:
            raise InvalidInput("Tasks is empty.")
        return await inference.multi_inference(
            self._find(request.tasks[0].model_spec).alone, request
        )

    async def _metadata(self, request: Message, _: Context) -> Message:
        if set(request.metadata_field) != {status.SIGNATURE_FIELD}:
            raise InvalidInput(f"metadata_field must be {status.SIGNATURE_FIELD!r}")
        return status.model_metadata(self._find(request.model_spec))

    async def _status(self, request: Message, _: Context) -> Message:
        spec = request.model_spec
        number = spec.version.value if spec.HasField("version") else None
        return status.model_status(self._catalog, spec.name, number)

    async def _reload(self, request: Message, context: Context) -> Message:
        require_admin_caller(self._settings, context)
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
    return _model(request.tasks[0]) if request.tasks else ""
