import hashlib
import io
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from zoo_store.folders import cache_folder
from zoo_training.downloads import MIRROR_VARIABLE, PublicSet, RemoteFile, obtain
from zooserve.errors import InvalidInput, Unavailable


class Site(ThreadingHTTPServer):
    """Serves what is published on it, and can break off halfway."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.requests, self.breaks_off = {}, [], False

    def publish(self, name, content):
        self.files[f"/{name}"] = content
        return RemoteFile(f"{self.url}/{name}", hashlib.sha256(content).hexdigest())


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        content = self.server.files.get(self.path)
        if content is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if self.server.breaks_off else content)


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("ZOOSERVE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv(MIRROR_VARIABLE, raising=False)
    with Site() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def cached():
    return list((cache_folder() / "data").iterdir())


def test_a_single_file_is_downloaded_once_under_a_progress_bar(site, capsys):
    public_set = PublicSet("one", (site.publish("table.csv", b"a,b\n" * 50_000),))
    assert obtain(public_set).read_bytes() == b"a,b\n" * 50_000
    assert obtain(public_set).name == "table.csv"
    assert site.requests == ["/table.csv"]
    assert "100%" in capsys.readouterr().err


def test_several_files_share_a_folder(site):
    folder = obtain(PublicSet("two", (site.publish("a.gz", b"A"), site.publish("b.gz", b"B"))))
    assert {file.name: file.read_bytes() for file in folder.iterdir()} == {
        "a.gz": b"A",
        "b.gz": b"B",
    }


def test_an_archive_is_unpacked_within_its_folder(site):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as contents:
        contents.writestr("Pets/Cat/1.jpg", "cat")
        contents.writestr("../../stray.txt", "stray")
    folder = obtain(PublicSet("pets", (site.publish("pets.zip", archive.getvalue()),)))
    files = {path for path in cache_folder().rglob("*") if path.is_file()}
    assert files == {folder / "Pets/Cat/1.jpg", folder / "stray.txt"}


def test_a_wrong_checksum_leaves_nothing_behind(site):
    file = site.publish("table.csv", b"as pinned")
    site.publish("table.csv", b"since changed")
    with pytest.raises(Unavailable, match=r"checksum.*--data"):
        obtain(PublicSet("changed", (file,)))
    assert not cached()


def test_an_interrupted_download_never_counts(site):
    public_set = PublicSet("cut", (site.publish("table.csv", b"x" * 200_000),))
    site.breaks_off = True
    with pytest.raises(Unavailable, match="--data"):
        obtain(public_set)
    assert not cached()
    site.breaks_off = False
    assert obtain(public_set).stat().st_size == 200_000


def test_a_missing_file_is_named(site):
    with pytest.raises(Unavailable, match=r"gone\.csv.*404"):
        obtain(PublicSet("gone", (RemoteFile(f"{site.url}/gone.csv", "0" * 64),)))


def test_a_mirror_replaces_the_publisher(site, monkeypatch):
    checksum = site.publish("mirror/table.csv", b"rows").sha256
    monkeypatch.setenv(MIRROR_VARIABLE, f"{site.url}/mirror/")
    obtain(PublicSet("mirrored", (RemoteFile(f"{site.url}/publisher/table.csv", checksum),)))
    assert site.requests == ["/mirror/table.csv"]


def test_runs_at_the_same_time_end_with_one_whole_copy(site):
    public_set = PublicSet("raced", (site.publish("table.csv", b"x" * 500_000),))
    with ThreadPoolExecutor() as threads:
        (path,) = set(threads.map(obtain, [public_set] * 3))
    assert path.stat().st_size == 500_000
    assert cached() == [path.parent]


def test_a_set_behind_an_account_says_where_it_is():
    with pytest.raises(InvalidInput, match=r"--data\. Ask its keeper\."):
        obtain(PublicSet("private", where_to_get="Ask its keeper."))
