"""TensorFlow's `SignatureDef`s: those in a SavedModel, and those for signatures of our own."""

from pathlib import Path

from google.protobuf import text_format

from zooserve.descriptors import Message
from zooserve.tensors import Signature
from zooserve.tfserving.messages import SavedModel, SignatureDef
from zooserve.tfserving.tensors import describe_spec

PREDICT_METHOD = "tensorflow/serving/predict"
CLASSIFY_METHOD = "tensorflow/serving/classify"
REGRESS_METHOD = "tensorflow/serving/regress"


def read_definitions(folder: Path, tags: tuple[str, ...]) -> dict[str, Message]:
    """Every signature of the graph with these tags."""
    binary = folder / "saved_model.pb"
    if binary.exists():
        model = SavedModel.FromString(binary.read_bytes())
    else:
        model = text_format.Parse((folder / "saved_model.pbtxt").read_bytes(), SavedModel())
    return {
        # A copy, since a part of a message keeps the whole graph in memory.
        name: SignatureDef.FromString(definition.SerializeToString())
        for graph in model.meta_graphs
        if set(graph.meta_info_def.tags) == set(tags)
        for name, definition in graph.signature_def.items()
    }


def definition_of(signature: Signature) -> Message:
    definition = SignatureDef(method_name=PREDICT_METHOD)
    sides = (signature.inputs, definition.inputs), (signature.outputs, definition.outputs)
    for specs, infos in sides:
        for name, spec in specs.items():
            infos[name].name = name
            describe_spec(spec, infos[name])
    return definition
