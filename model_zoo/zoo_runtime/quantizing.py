"""Int8 weights for a convolutional network, in just the layers that gain from them.

The converter's own scheme quantises every layer with one scale for the whole picture, which makes
a MobileNet slower and wrong. A pointwise convolution is a dense layer applied to each pixel, and as
such it runs on integer kernels with a scale for each pixel, which loses next to nothing.
"""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

# In a narrower layer, quantising the input costs more than the integer product saves.
_FEWEST_INPUTS = 64
_FEWEST_WEIGHTS = 4096
# The first version of the op with a scale for each output.
_DENSE_VERSION = 12


def quantize_wide_layers(float_copy: bytes) -> bytes:
    model = schema.ModelT.InitFromPackedBuf(float_copy, 0)
    dense = schema.OperatorCodeT()
    dense.builtinCode = dense.deprecatedBuiltinCode = schema.BuiltinOperator.FULLY_CONNECTED
    dense.version = _DENSE_VERSION
    model.operatorCodes.append(dense)
    graph = model.subgraphs[0]
    for operator in graph.operators:
        if options := _as_dense(operator, graph):
            _quantize(graph.tensors[operator.inputs[1]], model.buffers)
            operator.opcodeIndex = len(model.operatorCodes) - 1
            operator.builtinOptionsType = schema.BuiltinOptions.FullyConnectedOptions
            operator.builtinOptions = options
    builder = flatbuffers.Builder(len(float_copy))
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def _as_dense(operator: Any, graph: Any) -> Any:
    """The options of the dense layer that does this operator's work, if it is wide enough."""
    given = operator.builtinOptions
    is_convolution = isinstance(given, schema.Conv2DOptionsT)
    if not (is_convolution or isinstance(given, schema.FullyConnectedOptionsT)):
        return None
    outputs, *window, inputs = graph.tensors[operator.inputs[1]].shape
    if is_convolution and {*window, given.strideH, given.strideW} != {1}:
        return None
    if inputs < _FEWEST_INPUTS or inputs * outputs < _FEWEST_WEIGHTS:
        return None
    options = schema.FullyConnectedOptionsT()
    options.fusedActivationFunction = given.fusedActivationFunction
    options.keepNumDims = is_convolution or given.keepNumDims
    options.asymmetricQuantizeInputs = True
    return options


def _quantize(tensor: Any, buffers: list[Any]) -> None:
    buffer = buffers[tensor.buffer]
    weights = np.frombuffer(buffer.data, np.float32).reshape(tensor.shape[0], -1)
    scales = np.maximum(np.abs(weights).max(axis=1), np.finfo(np.float32).eps) / 127
    buffer.data = np.round(weights / scales[:, None]).astype(np.int8).view(np.uint8).ravel()
    tensor.type, tensor.shape, tensor.shapeSignature = schema.TensorType.INT8, weights.shape, None
    tensor.quantization = schema.QuantizationParametersT()
    tensor.quantization.scale = scales
    tensor.quantization.zeroPoint = np.zeros(len(scales), np.int64)
