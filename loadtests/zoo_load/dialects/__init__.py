"""How each kind of server spells a call. Nothing here opens a connection."""

from zoo_load.dialects import native, open_inference, tf_serving
from zoo_load.dialects.base import Dialect
from zoo_load.plan import Api, Plan

_OVER_GRPC: dict[Api, type[Dialect]] = {
    "zooserve": native.Grpc,
    "tf-serving": tf_serving.Grpc,
    "open-inference": open_inference.Grpc,
}
# Of zooserve's two REST protocols, this one names the version and carries files as they are.
_OVER_REST: dict[Api, type[Dialect]] = {
    "zooserve": open_inference.Rest,
    "tf-serving": tf_serving.Rest,
    "open-inference": open_inference.Rest,
}


def dialect_for(plan: Plan) -> type[Dialect]:
    return (_OVER_REST if plan.rest_address else _OVER_GRPC)[plan.api]
