"""Reads the TOML file of keys. No error quotes the file, any word of which may be a key."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from zoo_gateway.settings import Key
from zooserve.credentials import check_key
from zooserve.errors import InvalidInput

_FORM = 'each [[keys]] has a key, and may have a role ("predict" or "admin") and a list of models'

_Name = Annotated[str, msgspec.Meta(min_length=1)]


# A misspelt or empty `models` must not pass for none, which would open every model.
class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    key: str
    role: Literal["predict", "admin"] = "predict"
    models: Annotated[frozenset[_Name], msgspec.Meta(min_length=1)] | None = None


class _File(msgspec.Struct, forbid_unknown_fields=True):
    keys: Annotated[list[_Entry], msgspec.Meta(min_length=1)]


def read_keys(path: Path) -> list[Key]:
    """Raises `InvalidInput` unless the file holds at least one key, and nothing else."""
    try:
        entries = msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), _File).keys
    except (UnicodeError, RecursionError):
        raise InvalidInput(f"{path} is not TOML in UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        place = "".join(re.findall(r" \(at [\w ,]+\)$", str(error)))
        raise InvalidInput(f"{path} is not TOML{place}") from None
    except ValueError as error:
        numbers = re.findall(r"at `\$\.keys\[(\d+)\]", str(error))
        place = f"entry {int(numbers[-1]) + 1} is wrong" if numbers else "expected only [[keys]]"
        raise InvalidInput(f"{path}: {place}; {_FORM}") from None
    return [
        Key(check_key(entry.key, f"{path}: key {number}"), entry.role, entry.models)
        for number, entry in enumerate(entries, 1)
    ]
