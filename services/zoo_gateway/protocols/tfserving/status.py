"""The replies to TensorFlow Serving's status and metadata calls."""

import grpc

from zoo_gateway.catalog import Catalog
from zoo_gateway.loaded import LoadedVersion
from zoo_workers.planner import State
from zooserve.descriptors import Message
from zooserve.tfserving import messages

SIGNATURE_FIELD = "signature_def"
_STATES = {
    State.LOADING: "LOADING",
    State.AVAILABLE: "AVAILABLE",
    State.UNLOADING: "UNLOADING",
    State.UNLOADED: "END",
    State.FAILED: "END",
}


def model_status(catalog: Catalog, model: str, number: int | None) -> Message:
    response = messages.GetModelStatusResponse()
    for record in catalog.records(model, number):
        entry = response.model_version_status.add(
            version=record.version.number, state=_STATES[record.state]
        )
        entry.status.SetInParent()
        if record.error:
            entry.status.error_code = grpc.StatusCode[record.error.status].value[0]
            entry.status.error_message = str(record.error)
    return response


def model_metadata(loaded: LoadedVersion) -> Message:
    response = messages.GetModelMetadataResponse()
    response.model_spec.name = loaded.servable.version.model
    response.model_spec.version.value = loaded.servable.version.number
    signatures = messages.SignatureDefMap(signature_def=loaded.definitions)
    response.metadata[SIGNATURE_FIELD].Pack(signatures)
    return response
