"""A taken port, a full disk or an unreadable zoo is one clear line."""

import os
import shutil
import subprocess

import pytest

from tests.support.faults import MODEL
from tests.support.servers import ZOOSERVE, serve, zooserve

ANY_PORTS = ("--port", 0, "--http-port", 0)
# Root reads everything, unless it gives these up.
UNPRIVILEGED = ("setpriv", "--bounding-set=-dac_override,-dac_read_search") * (os.geteuid() == 0)
# A file of any size is refused, as on a full disk. Python ignores the signal that comes with it.
NO_ROOM = ("sh", "-c", 'ulimit -f 0; exec "$@"', "sh")


def run(prefix, *arguments):
    command = [*prefix, ZOOSERVE, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)


def assert_one_line(result, cause):
    assert result.returncode == 1, result
    [line] = result.stderr.splitlines()
    assert line.startswith("Error: ")
    assert cause in line


def test_a_second_server_shares_neither_port(tmp_path):
    with serve(tmp_path, "--edge", "--no-cache") as first:
        first.wait_until_ready()
        for flag, address in (("--port", first.address), ("--http-port", first.url)):
            taken = (flag, address.rpartition(":")[2])
            second = zooserve("serve", "--edge", "--zoo", tmp_path, *ANY_PORTS, *taken)
            assert_one_line(second, "Address already in use")


def test_an_unreadable_zoo(tmp_path):
    (zoo := tmp_path / "zoo").mkdir(0)
    result = run(UNPRIVILEGED, "serve", "--edge", "--zoo", zoo, *ANY_PORTS)
    zoo.chmod(0o700)
    assert_one_line(result, "Permission denied")


@pytest.mark.slow
def test_with_no_room_nothing_is_half_written(fragile_zoo, tmp_path):
    zoo = shutil.copytree(fragile_zoo, tmp_path / "zoo")
    shutil.copytree(zoo / MODEL / "1", zoo / MODEL / "2")

    def files():
        return {it for it in zoo.rglob("*") if it.is_file() and it.stat().st_size}

    before = files()
    for command in (("import", zoo / MODEL / "1", "--name", "new"), ("promote", MODEL, 1)):
        assert_one_line(run(NO_ROOM, *command, "--zoo", zoo), "too large")
        assert files() == before


@pytest.mark.slow
def test_training_on_a_full_disk(tmp_path):
    (zoo := tmp_path / "zoo").mkdir()
    (table := tmp_path / "pay.csv").write_text(
        "Years,Salary\n" + "".join(f"{n},{1000 * n + n % 3}\n" for n in range(30))
    )
    fill = 'mount -t tmpfs -o size=4k full "$0" && head -c 4096 /dev/zero >"$0/.x" && exec "$@"'
    on_full_disk = ("unshare", "--map-root-user", "--mount", "sh", "-c", fill, zoo)
    if run(on_full_disk, "--version").returncode:
        pytest.skip("this machine cannot mount a file system of its own")
    result = run(on_full_disk, "train", "salary", "--data", table, "--zoo", zoo)
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1] == "Error: cannot write: No space left on device"
    assert "Traceback" not in result.stderr
