"""`zooserve.v1`."""

from zoo_load.dialects.base import Answer, Dialect, Request, Response, Send
from zooserve import wire
from zooserve.tensors import Tensors
from zooserve.v1 import inference_pb2 as pb
from zooserve.v1.tensors import decode_tensors, encode_tensors


def live_models(send: Send, name: str = "") -> list[pb.ModelInfo]:
    body = pb.ListModelsRequest(model=name).SerializeToString()
    listed = pb.ListModelsResponse.FromString(send(Request(wire.LIST_MODELS, body)).body)
    return [info for info in listed.models if "live" in info.roles]


class Grpc(Dialect):
    def write(self, inputs: Tensors) -> Request:
        message = pb.PredictRequest(model=self.subject.name)
        message.tensors.signature = self.subject.signature_name
        encode_tensors(inputs, message.tensors.inputs)
        return Request(wire.PREDICT, message.SerializeToString())

    def read(self, response: Response) -> Answer:
        message = pb.PredictResponse.FromString(response.body)
        outputs = decode_tensors(message.tensors.outputs)
        return Answer(outputs, str(message.version), message.cache, message.answered_by)
