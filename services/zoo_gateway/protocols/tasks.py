"""Matches a task-shaped request to a model that does that task."""

from zoo_gateway.answerer import Answerer
from zoo_gateway.loaded import LoadedVersion
from zooserve.errors import InvalidInput
from zooserve.tensors import RAW_SIGNATURE

_WORDS = {"image": "an image", "row": "a table row", "text_pair": "two texts", None: "only tensors"}
# A model relayed from a cloud has no manifest here, so its task is told by what `raw` gives.
_ANSWERS = {"image": "label", "text_pair": "score", "row": "prediction"}


def endpoint_for_task(loaded: LoadedVersion, task: str) -> Answerer:
    """`task` is `image`, `text_pair` or `row`."""
    raw = loaded.endpoints.get(RAW_SIGNATURE)
    if raw and _ANSWERS[task] in raw.signature.outputs:
        return raw
    gives = raw.signature.outputs if raw else {}
    takes = next((other for other, answer in _ANSWERS.items() if answer in gives), None)
    raise InvalidInput(f"{loaded.servable.version} takes {_WORDS[takes]}, not {_WORDS[task]}")
