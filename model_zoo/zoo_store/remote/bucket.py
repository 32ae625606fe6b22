"""The requests that a zoo makes of an object store, and what their failures mean."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Self

from obstore import exceptions
from obstore.store import S3Store

from zoo_store.zoo import ReadOnlyZoo
from zooserve.errors import (
    FailedPrecondition,
    InvalidInput,
    NotFound,
    PermissionDenied,
    Unavailable,
    ZooserveError,
)

_URL = re.compile(r"s3://(?P<bucket>[\w.-]+)(?P<prefix>(/(?!\.\.?(/|$))[^/\x00-\x1f]+)*)/?")
_ERROR_CODE = re.compile(r"<Code>([A-Za-z]+)</Code>")
_BAD_CREDENTIALS = ("InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken")
_ENDPOINTS = ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT")
_WORDS = ("AWS_ACCESS_KEY_ID", "AWS_SESSION_TOKEN", "AWS_REGION", "AWS_DEFAULT_REGION")


@dataclass(frozen=True)
class Entry:
    """An object as it was when listed. `key` is relative to the zoo."""

    key: str
    size: int
    tag: str | None
    modified: datetime


class Bucket:
    """The objects under `s3://BUCKET/PREFIX`. Credentials are each process's own."""

    def __init__(self, url: str) -> None:
        parts = _URL.fullmatch(url)
        if not parts:  # the address is not repeated, in case it holds a password
            raise InvalidInput(
                "a remote zoo's address must be s3://BUCKET/PREFIX; "
                "credentials and the endpoint go in the AWS_* variables"
            )
        self._name, self._prefix = parts["bucket"], parts["prefix"].lstrip("/")
        self._url = url.rstrip("/")

    def __str__(self) -> str:
        return self._url

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self._url,)

    def entries(self) -> list[Entry]:
        with self._explained():
            listed = self._reader.list(chunk_size=1000).collect()
        return [Entry(it["path"], it["size"], it["e_tag"], it["last_modified"]) for it in listed]

    def read(self, key: str) -> tuple[bytes, str | None] | None:
        """A small object's content and tag, if it exists."""
        with self._explained():
            try:
                found = self._reader.get(key)
            except FileNotFoundError:
                return None
            tag = found.meta["e_tag"]
            return bytes(found.bytes()), tag

    def stream(self, entry: Entry) -> Iterator[bytes]:
        """Exactly the content that was listed. Raises `Unavailable` if that is gone."""
        with self._explained():
            try:
                yield from self._reader.get(entry.key, options={"if_match": entry.tag or "*"})
            except (FileNotFoundError, exceptions.PreconditionError):
                raise Unavailable(f"{self}/{entry.key} changed while it was being read") from None

    def upload(self, key: str, file: Path) -> None:
        with self._explained(writing=True):
            self._uploader.put(key, file, max_concurrency=4)

    def create(self, key: str) -> bool:
        """Make an empty object. True only if this call made it."""
        return self._put_if(self._writer, key, b"", None)

    def swap(self, key: str, content: bytes, tag: str | None) -> bool:
        """Write only if the object still has `tag` or, given none, does not exist."""
        return self._put_if(self._swapper, key, content, tag)

    def delete(self, key: str) -> None:
        with self._explained(writing=True):
            self._writer.delete(key)

    def _put_if(self, client: S3Store, key: str, content: bytes, tag: str | None) -> bool:
        with self._explained(writing=True):
            try:
                client.put(key, content, mode={"e_tag": tag} if tag else "create")
            except (exceptions.AlreadyExistsError, exceptions.PreconditionError):
                return False
        return True

    @cached_property
    def _reader(self) -> S3Store:
        return self._connect(silence=timedelta(seconds=4), retries=3, keep_alive=True)

    @cached_property
    def _writer(self) -> S3Store:
        return self._connect(silence=timedelta(seconds=8), retries=3)

    @cached_property
    def _swapper(self) -> S3Store:
        # Repeated after a lost reply, a swap would seem to have lost a race and be applied twice.
        return self._connect(silence=timedelta(seconds=8), retries=0)

    @cached_property
    def _uploader(self) -> S3Store:
        # A store says nothing until it has a whole part.
        return self._connect(silence=timedelta(minutes=2), retries=5)

    def _connect(self, silence: timedelta, retries: int, keep_alive: bool = False) -> S3Store:
        _check_variables()
        return S3Store(
            self._name,
            prefix=self._prefix or None,
            # A bulk delete reports a refusal inside a successful reply.
            disable_bulk_delete=True,
            client_options={
                "allow_http": True,  # which only an endpoint that says http:// will use
                "connect_timeout": timedelta(seconds=3),
                "read_timeout": silence,
                "timeout": timedelta(days=1),
                # MinIO hangs up after refusing a put, which would fail the next write.
                "pool_max_idle_per_host": "8" if keep_alive else "0",
            },
            retry_config={"max_retries": retries, "retry_timeout": silence},
        )

    @contextmanager
    def _explained(self, writing: bool = False) -> Iterator[None]:
        try:
            yield
        except (exceptions.BaseError, FileNotFoundError) as error:
            # A store's reply may quote the key id and session token, so only its code is kept.
            raise self._explain(error, writing) from None

    def _explain(self, error: Exception, writing: bool) -> ZooserveError:
        match = _ERROR_CODE.search(str(error))
        code = match[1] if match else ""
        if code == "NoSuchBucket":
            return NotFound(f"there is no bucket {self._name}")
        if code.startswith(_BAD_CREDENTIALS):
            return PermissionDenied(f"{self} does not accept these credentials ({code})")
        if code == "AccessDenied" or isinstance(error, exceptions.PermissionDeniedError):
            if writing:
                return ReadOnlyZoo(f"{self} is read-only with these credentials")
            return PermissionDenied(f"these credentials may not read {self}")
        if isinstance(error, exceptions.InvalidPathError):
            return FailedPrecondition(
                f"{self} holds an object with '//', '..' or a control character in its name"
            )
        return Unavailable(
            f"{self} is out of reach ({code or 'no valid reply'}); "
            "check the network, the credentials, AWS_REGION and AWS_ENDPOINT_URL"
        )


def _check_variables() -> None:
    """obstore panics on these, where it would be expected to raise."""
    for name, value in os.environ.items():
        if name in _ENDPOINTS and not re.fullmatch(r"https?://[!-~]+", value):
            raise InvalidInput(f"{name} must be an address that starts with https:// or http://")
        if name in _WORDS and not re.fullmatch(r"[!-~]*", value):
            raise InvalidInput(f"{name} holds a space, a line break or another stray character")
