"""Matches a task-shaped request to a model that does that task."""

from zoo_gateway.endpoint import Endpoint
from zoo_gateway.loaded import LoadedVersion
from zoo_store.steps import TableStep
from zoo_store.steps.image import ImageStep
from zooserve.errors import InvalidInput
from zooserve.tensors import RAW_SIGNATURE

_WORDS = {"image": "an image", "row": "a table row", "text_pair": "two texts", None: "only tensors"}


def endpoint_for_task(loaded: LoadedVersion, task: str) -> Endpoint:
    """`task` is `image`, `text_pair` or `row`."""
    match loaded.servable.manifest.preprocessing:
        case None:
            takes = None
        case ImageStep():
            takes = "image"
        case TableStep():
            takes = "row"
        case _:
            takes = "text_pair"
    if takes != task:
        raise InvalidInput(f"{loaded.servable.version} takes {_WORDS[takes]}, not {_WORDS[task]}")
    return loaded.endpoint(RAW_SIGNATURE)
