"""The messages of TensorFlow Serving and the Open Inference Protocol, without their packages.

They live in a private pool, so they load in milliseconds and cannot clash with a user's own
TensorFlow or tritonclient. `scripts/generate_protos.py` writes the descriptor set.
"""

from importlib import resources
from typing import Any

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import FileDescriptorSet

# Classes made at run time have no static type.
Message = Any

POOL = descriptor_pool.DescriptorPool()
for _file in FileDescriptorSet.FromString(
    resources.files("zooserve").joinpath("descriptors.binpb").read_bytes()
).file:
    POOL.Add(_file)


def message_class(name: str) -> Any:
    return message_factory.GetMessageClass(POOL.FindMessageTypeByName(name))
