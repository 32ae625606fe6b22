"""gRPC's reflection service. It describes the services and names no model, so any key will do."""

from collections.abc import Collection

import grpc
from google.protobuf import struct_pb2
from grpc_health.v1 import health_pb2
from grpc_reflection.v1alpha import reflection, reflection_pb2

from zoo_gateway.access import Need
from zoo_gateway.protocols.rpc import Method
from zoo_gateway.transport import Rpc
from zooserve.descriptors import POOL, Message
from zooserve.errors import ZooserveError
from zooserve.v1 import inference_pb2

SERVICE = reflection_pb2.DESCRIPTOR.services_by_name["ServerReflection"]


class ReflectionService:
    def __init__(self, services: Collection[str]) -> None:
        for module in (struct_pb2, inference_pb2, health_pb2, reflection_pb2):
            POOL.AddSerializedFile(module.DESCRIPTOR.serialized_pb)
        self._servicer = reflection.ReflectionServicer([*services, SERVICE.full_name], POOL)
        self.methods = {
            "ServerReflectionInfo": Method(self._describe, on_error=_failure, needs=Need.ANY_KEY)
        }

    async def _describe(self, request: Message, _: Rpc) -> Message:
        return next(self._servicer.ServerReflectionInfo([request], None))


def _failure(request: Message, error: ZooserveError) -> Message:
    code = grpc.StatusCode[error.status].value[0]
    failure = reflection_pb2.ErrorResponse(error_code=code, error_message=str(error))
    return reflection_pb2.ServerReflectionResponse(original_request=request, error_response=failure)
