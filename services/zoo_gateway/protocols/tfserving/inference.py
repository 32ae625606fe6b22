"""TensorFlow Serving's inference methods, whichever transport or warm-up file asks for them."""

from zoo_gateway.answerer import Answerer
from zoo_gateway.loaded import LoadedVersion
from zoo_gateway.validation import check_row_count
from zooserve.buffers import check_named
from zooserve.descriptors import Message
from zooserve.errors import FailedPrecondition, Internal, InvalidInput, Unimplemented, ZooserveError
from zooserve.limits import MAX_MESSAGE_BYTES
from zooserve.tensors import STRING, Array, Tensors, dtype_name, strings
from zooserve.tfserving import messages
from zooserve.tfserving.signatures import CLASSIFY_METHOD, PREDICT_METHOD, REGRESS_METHOD

_INPUT = "inputs"


async def classify(loaded: LoadedVersion, request: Message) -> Message:
    response = messages.ClassificationResponse()
    outputs, count = await _run(loaded, request, CLASSIFY_METHOD, response.model_spec)
    _write_classes(outputs, count, response.result)
    return response


async def regress(loaded: LoadedVersion, request: Message) -> Message:
    response = messages.RegressionResponse()
    outputs, count = await _run(loaded, request, REGRESS_METHOD, response.model_spec)
    _write_values(outputs, count, response.result)
    return response


async def multi_inference(loaded: LoadedVersion, request: Message) -> Message:
    check_named(request.tasks, "tasks")
    if len({task.model_spec.name for task in request.tasks}) != 1:
        raise InvalidInput("MultiInference needs at least one task, and all for the same model")
    endpoints = [_endpoint(loaded, task.model_spec, task.method_name) for task in request.tasks]
    if len(set(endpoints)) < len(endpoints):
        raise InvalidInput("Duplicate evaluation of a signature in one MultiInference request")
    examples = _serialize(request.input)
    answers = await loaded.run_together(endpoints, {_INPUT: examples})
    response = messages.MultiInferenceResponse()
    for task, endpoint, outputs in zip(request.tasks, endpoints, answers, strict=True):
        result = response.results.add()
        name_answerer(endpoint, result.model_spec)
        if task.method_name == CLASSIFY_METHOD:
            _write_classes(outputs, len(examples), result.classification_result)
        else:
            _write_values(outputs, len(examples), result.regression_result)
    return response


def name_answerer(endpoint: Answerer, model_spec: Message) -> None:
    model_spec.name = endpoint.model
    model_spec.version.value = endpoint.version
    model_spec.signature_name = endpoint.name


def predict_endpoint(loaded: LoadedVersion, signature: str) -> Answerer:
    endpoint = loaded.endpoint(signature)
    if loaded.checks_method_names:
        _check_method(loaded, endpoint, Internal, PREDICT_METHOD, CLASSIFY_METHOD, REGRESS_METHOD)
    return endpoint


async def _run(
    loaded: LoadedVersion, request: Message, method: str, answerer: Message
) -> tuple[Tensors, int]:
    """The outputs for a request's examples, and how many examples there are."""
    endpoint = _endpoint(loaded, request.model_spec, method)
    examples = _serialize(request.input)
    reply = await endpoint.predict({_INPUT: examples})
    name_answerer(reply.answerer, answerer)
    return reply.outputs, len(examples)


def _check_method(
    loaded: LoadedVersion, endpoint: Answerer, error: type[ZooserveError], *allowed: str
) -> None:
    if (found := loaded.definitions[endpoint.name].method_name) not in allowed:
        raise error(f"Expected signature method_name {' or '.join(allowed)}. Was: {found}")


def _endpoint(loaded: LoadedVersion, model_spec: Message, method: str) -> Answerer:
    if method not in (CLASSIFY_METHOD, REGRESS_METHOD):
        raise Unimplemented(f"Unsupported signature method_name: {method}")
    try:
        endpoint = loaded.endpoint(model_spec.signature_name)
    except FailedPrecondition as error:
        raise InvalidInput(str(error)) from None
    if loaded.checks_method_names:
        _check_method(loaded, endpoint, InvalidInput, method)
    inputs, outputs = endpoint.signature.inputs.keys(), endpoint.signature.outputs.keys()
    if method == CLASSIFY_METHOD:
        fits = len(outputs) <= 2 and bool(outputs & {"classes", "scores"})
        needs = "one or two outputs, among them 'classes' or 'scores'"
    else:
        fits, needs = outputs == {"outputs"}, "the sole output 'outputs'"
    if inputs != {_INPUT} or not fits:
        raise InvalidInput(
            f"signature {endpoint.name!r} does not suit {method}, which needs the sole input "
            f"{_INPUT!r} and {needs}"
        )
    return endpoint


def _serialize(given: Message) -> Array:
    """Serialized protos merge when joined, so the context goes in front of each example."""
    shared = given.example_list_with_context
    examples = shared.examples or given.example_list.examples
    if not examples:
        raise InvalidInput("Input is empty: it holds no examples")
    check_row_count(len(examples))
    context = shared.context.SerializeToString()
    if len(context) * len(examples) > MAX_MESSAGE_BYTES:
        raise InvalidInput(f"the context, once per example, would pass {MAX_MESSAGE_BYTES} bytes")
    return strings(context + example.SerializeToString() for example in examples)


def _write_classes(outputs: Tensors, count: int, result: Message) -> None:
    found = {
        name: _expect(name, outputs[name], dtype, outputs[name].ndim == 2, count, "[n,k]")
        for name, dtype in (("classes", STRING), ("scores", "float32"))
        if name in outputs
    }
    if len({tensor.shape for tensor in found.values()}) > 1:
        raise InvalidInput("outputs 'classes' and 'scores' must have the same shape")
    blank = [[None] * next(iter(found.values())).shape[1]] * count
    labels, scores = (found[it].tolist() if it in found else blank for it in ("classes", "scores"))
    try:
        for row in zip(labels, scores, strict=True):
            classes = result.classifications.add().classes
            for label, score in zip(*row, strict=True):
                classes.add(label=label, score=score)
    except ValueError:
        raise InvalidInput("output 'classes' is not UTF-8 text; call Predict for it") from None


def _write_values(outputs: Tensors, count: int, result: Message) -> None:
    values = outputs["outputs"]
    is_vector = values.ndim > 0 and values.shape[1:] in ((), (1,))
    _expect("outputs", values, "float32", is_vector, count, "[n] or [n,1]")
    for value in values.ravel().tolist():
        result.regressions.add().value = value


def _expect(name: str, tensor: Array, dtype: str, shaped: bool, count: int, shape: str) -> Array:
    if not shaped or len(tensor) != count or dtype_name(tensor.dtype) != dtype:
        raise InvalidInput(
            f"output {name!r} must be {dtype} {shape} for n = {count} examples, but it is "
            f"{dtype_name(tensor.dtype)} {list(tensor.shape)}"
        )
    return tensor
