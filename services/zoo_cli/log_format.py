"""A server's log: plain lines on a terminal, and one JSON object a line for anything else."""

import logging
import traceback
from datetime import UTC, datetime

import orjson

_STANDARD = frozenset(vars(logging.makeLogRecord({}))) | {"message", "asctime"}


class LogFormat(logging.Formatter):
    """An exception is told by its type and its frames, since its text may quote a request."""

    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        fields = {name: value for name, value in vars(record).items() if name not in _STANDARD}
        if record.exc_info and (kind := record.exc_info[0]):
            frames = traceback.extract_tb(record.exc_info[2])
            fields["exception"] = kind.__qualname__
            fields["frames"] = [f"{it.filename}:{it.lineno} in {it.name}" for it in frames]
        if not self._as_json:
            return " ".join([record.getMessage(), *(f"{name}={it}" for name, it in fields.items())])
        heading = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "message": record.getMessage().encode(errors="replace").decode(),
        }
        return orjson.dumps(heading | fields, default=str).decode()
