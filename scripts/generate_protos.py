"""Regenerates the `zooserve.v1` stubs and the descriptor set of the protocols that we speak.

Usage: python scripts/generate_protos.py [OUTPUT_FOLDER]
"""

import importlib
import sys
import tempfile
from importlib import resources
from pathlib import Path

from google.protobuf.descriptor import FileDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from grpc_tools import protoc

SOURCES = Path(__file__).parent.parent / "proto"
BORROWED = (
    "tensorflow_serving.apis.prediction_service_pb2",
    "tensorflow_serving.apis.model_service_pb2",
    "tensorflow_serving.apis.prediction_log_pb2",
    "tensorflow.core.protobuf.saved_model_pb2",
    "tritonclient.grpc.service_pb2",
)


def run_protoc(*arguments: str) -> None:
    well_known = resources.files("grpc_tools") / "_proto"
    if protoc.main(["protoc", f"-I{SOURCES}", f"-I{well_known}", *arguments]):
        sys.exit("protoc failed")


def add_with_dependencies(file: FileDescriptor, files: FileDescriptorSet) -> None:
    if all(added.name != file.name for added in files.file):
        for dependency in file.dependencies:
            add_with_dependencies(dependency, files)
        files.file.add().ParseFromString(file.serialized_pb)


def main(output: Path) -> None:
    run_protoc(
        f"--python_out={output}",
        f"--plugin=protoc-gen-mypy={Path(sys.executable).with_name('protoc-gen-mypy')}",
        f"--mypy_out=quiet:{output}",
        "zooserve/v1/inference.proto",
    )
    files = FileDescriptorSet()
    for module in BORROWED:
        add_with_dependencies(importlib.import_module(module).DESCRIPTOR, files)
    with tempfile.NamedTemporaryFile() as ours:
        run_protoc(f"--descriptor_set_out={ours.name}", "zooserve/tfserving/files.proto")
        files.MergeFromString(ours.read())
    (output / "zooserve/descriptors.binpb").write_bytes(files.SerializeToString(deterministic=True))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else SOURCES)
