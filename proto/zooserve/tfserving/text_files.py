"""TensorFlow Serving's configuration files, which are protobuf text."""

from pathlib import Path

from google.protobuf import text_format

from zooserve.descriptors import POOL, Message
from zooserve.errors import InvalidInput


def read_text_proto(path: Path, message: Message) -> Message:
    """Fill `message`. An error gives the place but not the line's text, which may be a key."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    try:
        return text_format.Parse(text, message, descriptor_pool=POOL)
    except text_format.ParseError as error:
        cause = str(error).partition(" : ")[2].rpartition("': ")[2].partition(": ")[0]
        raise InvalidInput(f"{path}, line {error.GetLine()}: {cause}") from None
