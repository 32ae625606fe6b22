"""Prints zooserve-lite's time to ready, memory and installed size, each beside its target.

Run it with the full distribution's Python. It installs both distributions afresh, into a
temporary folder, which takes a few minutes and 4 GB.
"""

import io
import statistics
import subprocess
import tempfile
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import numpy as np
import PIL.Image
import psutil

from zoo_cli.options import zoo_option
from zoo_cli.terminal import print_table
from zoo_load.compare.servers import zooserve
from zoo_runtime.bundling import bundle
from zoo_store.folders import open_zoo
from zooserve import Client, Image, Row

LITE = Path(__file__).resolve().parent
MODELS = ("mnist", "salary", "cat-dog-small")
STARTS = 5
CALLS = 200
CALLERS = 8


@click.command(help=__doc__)
@zoo_option
def main(location: str | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        bundle(open_zoo(location), [(model, None) for model in MODELS], folder / "bundle")
        lite, full = install(LITE, folder / "lite"), install(LITE.parent.parent, folder / "full")
        runs = [run(folder / "lite/bin/zooserve", folder / "bundle") for _ in range(STARTS)]
    seconds, idle, busy = map(statistics.median, zip(*runs, strict=True))
    print_table(
        [
            ("", "Measured", "Target"),
            ("Ready in", f"{seconds:.2f} s", "1 s"),
            ("Memory when ready", f"{idle / 1e6:.0f} MB", "200 MB"),
            ("Memory after calls", f"{busy / 1e6:.0f} MB", "200 MB"),
            ("Installed", f"{lite / 1e6:.0f} MB of {full / 1e6:.0f}: {lite / full:.0%}", "20%"),
        ]
    )


def install(project: Path, environment: Path) -> int:
    """The bytes that plain pip adds to a new environment."""
    venv.create(environment, symlinks=True, with_pip=True)
    empty = size_of(environment)
    subprocess.run([environment / "bin/pip", "install", "--quiet", project], check=True)
    return size_of(environment) - empty


def size_of(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*"))


def run(program: Path, zoo: Path) -> tuple[float, int, int]:
    """Seconds until the process is ready, and its resident bytes then and later."""
    with zooserve(zoo, program=program) as server:
        idle = resident(server.process)
        with Client(server.grpc) as client, ThreadPoolExecutor(CALLERS) as callers:
            list(callers.map(lambda seed: ask_each_model(client, seed), range(CALLS)))
        return server.seconds_to_ready, idle, resident(server.process)


def resident(server: psutil.Process) -> int:
    return sum(it.memory_info().rss for it in (server, *server.children(recursive=True)))


def ask_each_model(client: Client, seed: int) -> None:
    """With inputs that differ by seed, so that no answer comes from the cache."""
    colours = np.random.default_rng(seed).integers(0, 256, (30, 40, 3), dtype=np.uint8)
    stroke = np.full((28, 28), 255, np.uint8)
    stroke[4:24, 13:16] = colours[:20, 0] // 4
    client.predict(
        "cat-dog-small", picture(PIL.Image.fromarray(colours).resize((640, 480)), "JPEG")
    )
    client.predict("mnist", picture(PIL.Image.fromarray(stroke), "PNG"))
    client.predict("salary", Row({"YearsExperience": seed / 20}))


def picture(image: PIL.Image.Image, kind: str) -> Image:
    file = io.BytesIO()
    image.save(file, kind)
    return Image(file.getvalue())


if __name__ == "__main__":
    main()
