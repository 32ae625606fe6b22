"""Pretrained files from Hugging Face, at pinned revisions."""

import json
from importlib import resources
from pathlib import Path

from huggingface_hub import hf_hub_download

from zooserve.errors import Unavailable

REVISIONS: dict[str, str] = json.loads(
    resources.files("zoo_starters").joinpath("hub.json").read_bytes()
)


def fetch(repository: str, filename: str) -> Path:
    """The file in the hub's local cache, downloaded first if need be."""
    try:
        return Path(hf_hub_download(repository, filename, revision=REVISIONS[repository]))
    except Exception as error:  # the hub client and its HTTP library share no base class
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise Unavailable(
            f"cannot download {filename} of {repository} from Hugging Face: {cause}"
        ) from error
