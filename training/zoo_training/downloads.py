"""The public data sets on which jobs train when they are given no `--data`."""

import hashlib
import os
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import httpx

from zoo_store.folders import cache_folder
from zoo_training.progress import track
from zooserve.errors import InvalidInput, Unavailable

# A base URL that holds every file under its own name, used in place of the publishers' addresses.
MIRROR_VARIABLE = "ZOOSERVE_DATA_MIRROR"
_CHUNK_BYTES = 1 << 16
_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class RemoteFile:
    url: str
    sha256: str

    @property
    def name(self) -> str:
        return PurePosixPath(httpx.URL(self.url).path).name


@dataclass(frozen=True)
class PublicSet:
    """Files to download or, if that needs an account, a sentence that says where to get them."""

    name: str
    files: tuple[RemoteFile, ...] = ()
    where_to_get: str = ""


def obtain(public_set: PublicSet) -> Path:
    """What to pass as `--data`: the set's only file, or its folder with zip archives unpacked.

    Raises `Unavailable` if a download fails, and `InvalidInput` if the set needs an account.
    """
    files = public_set.files
    if not files:
        raise InvalidInput(
            f"{public_set.name} cannot be downloaded for you, so give its path as --data. "
            f"{public_set.where_to_get}"
        )
    # The checksums are in the name, so a release that pins other files never finds stale ones.
    edition = hashlib.sha256("".join(file.sha256 for file in files).encode()).hexdigest()[:12]
    folder = cache_folder() / "data" / f"{public_set.name}-{edition}"
    if not folder.is_dir():
        _fill(folder, files)
    return folder / files[0].name if len(files) == 1 and not _is_archive(files[0]) else folder


def _is_archive(file: RemoteFile) -> bool:
    return file.name.endswith(".zip")


def _fill(folder: Path, files: tuple[RemoteFile, ...]) -> None:
    """Assemble the folder aside and rename it, so that it exists only when it is whole."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".partial-") as scratch:
        staged = Path(scratch, folder.name)
        staged.mkdir()
        for file in files:
            _download(file, staged / file.name)
            if _is_archive(file):
                _unpack(staged / file.name)
        try:
            staged.rename(folder)
        except OSError:
            if not folder.is_dir():  # otherwise another run got there first, with the same files
                raise


def _download(file: RemoteFile, destination: Path) -> None:
    mirror = os.environ.get(MIRROR_VARIABLE)
    url = f"{mirror.rstrip('/')}/{file.name}" if mirror else file.url
    try:
        digest = _save(url, destination)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise _failure(url, str(error).partition("\n")[0] or type(error).__name__) from error
    if digest != file.sha256:
        raise _failure(url, f"its SHA-256 checksum is {digest}, not {file.sha256}")


def _save(url: str, destination: Path) -> str:
    """Stream the body to a file, and return its SHA-256."""
    digest = hashlib.sha256()
    with (
        httpx.stream(
            "GET",
            url,
            # Compression in transit would make the length, and so the progress bar, wrong.
            headers={"Accept-Encoding": "identity"},
            follow_redirects=True,
            timeout=_TIMEOUT_SECONDS,
        ) as response,
        destination.open("wb") as output,
    ):
        response.raise_for_status()
        chunks = -(-int(response.headers.get("Content-Length", 0)) // _CHUNK_BYTES)
        description = f"Downloading {destination.name}"
        for chunk in track(response.iter_bytes(_CHUNK_BYTES), description, chunks or None):
            digest.update(chunk)
            output.write(chunk)
    return digest.hexdigest()


def _unpack(archive: Path) -> None:
    with zipfile.ZipFile(archive) as contents:
        for member in track(contents.infolist(), f"Unpacking {archive.name}"):
            # `extract` drops roots and `..` from a member's name, and never makes a link.
            contents.extract(member, archive.parent)
    archive.unlink()


def _failure(url: str, cause: str) -> Unavailable:
    return Unavailable(
        f"cannot download {url}: {cause}. Try again, get the data yourself and give its path as "
        f"--data, or set {MIRROR_VARIABLE} to a mirror"
    )
