"""zooserve beside stock Ray Serve, and beside itself with compiling off. Caches are off.

Usage: python -m peers.bench DATA [PART...]
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

import numpy as np

from peers import calls, large_batch, servers, swapping
from peers.load import Call, calls_per_second
from zoo_store.folders import cache_folder
from zoo_store.zoo import Zoo
from zooserve.tensors import DEFAULT_SIGNATURE

_ROUNDS = 3
_SECONDS = 5

Start = Callable[[Path], AbstractContextManager[servers.Server]]


def compare(title: str, contenders: Mapping[str, Callable[[], float]]) -> None:
    """Measure each in turn, several times over, and print medians against the last one's."""
    rounds = [[measure() for measure in contenders.values()] for _ in range(_ROUNDS)]
    series = dict(zip(contenders, zip(*rounds, strict=True), strict=True))
    baseline = statistics.median(list(series.values())[-1])
    print(f"\n{title}")
    for name, values in series.items():
        median = statistics.median(values)
        spread = f"({min(values):,.1f} to {max(values):,.1f})"
        print(f"  {name:<38}{median:>10,.1f}  {spread:<26}{median / baseline:.2f}x", flush=True)


def rate(start: Start, zoo: Path, call: Call) -> Callable[[], float]:
    """Each measurement has a server of its own, since even an idle Ray takes processor time."""

    def measure() -> float:
        with start(zoo) as server:
            return calls_per_second(server.grpc, call, _SECONDS)

    return measure


def ours(*options: str) -> Start:
    return lambda zoo: servers.zooserve(zoo, *options)


def throughput(zoo: Zoo, data: Path) -> None:
    starts: dict[str, Start] = {
        "zooserve": ours("--no-cache"),
        "zooserve --edge": ours("--no-cache", "--edge"),
        "stock Ray Serve, two replicas": partial(servers.stock_ray_serve, replicas=2),
        "stock Ray Serve, one replica": servers.stock_ray_serve,
    }
    for call in (calls.mnist(zoo), calls.cat_dog(data)):
        with tempfile.TemporaryDirectory() as scratch:
            alone = Path(scratch)
            (alone / call.model).symlink_to(zoo.root / call.model)
            contenders = {name: rate(start, alone, call) for name, start in starts.items()}
            if call.model == "mnist":
                predict = calls.through_tf_serving(zoo, "mnist", calls.digit_pixels(1))
                extra = rate(starts["zooserve"], alone, predict)
                contenders = {"zooserve, TF Serving's Predict": extra} | contenders
            compare(f"{call.model}: calls/s", contenders)


def readiness(zoo: Zoo, _: Path) -> None:
    def seconds(start: Start) -> float:
        with start(zoo.root) as server:
            return server.seconds_to_ready

    compare(
        "Four models: seconds until ready",
        {
            "zooserve": lambda: seconds(servers.zooserve),
            "zooserve --edge": lambda: seconds(ours("--edge")),
            "stock Ray Serve": lambda: seconds(servers.stock_ray_serve),
        },
    )


def imported(_: Zoo, __: Path) -> None:
    zoo = _zoo_of("mobilenet", "applications.MobileNetV3Large((224, 224, 3), weights=None)")
    manifest = zoo.version("mobilenet").manifest()
    assert manifest is not None
    [name] = manifest.signatures[DEFAULT_SIGNATURE].signature.inputs
    photo = np.random.default_rng(0).random((1, 224, 224, 3), dtype=np.float32) * 255
    call = calls.through_tf_serving(zoo, "mobilenet", {name: photo})
    compare(
        "An imported MobileNetV3-Large, through TF Serving's Predict: calls/s",
        {
            "compiled": rate(ours("--no-cache", "--edge"), zoo.root, call),
            "--no-compile": rate(ours("--no-cache", "--edge", "--no-compile"), zoo.root, call),
        },
    )


def batch(zoo: Zoo, _: Path) -> None:
    for options in ((), ("--edge",)):
        with servers.zooserve(zoo.root, "--no-cache", *options) as server:
            times = large_batch.milliseconds_by_protocol(server, zoo)
        print(f"\n{large_batch.ROWS} MNIST rows in one call: ms", *options)
        for name, spent in times.items():
            print(f"  {name:<38}{spent:>10.1f}  {spent / times['the engine alone']:.2f}x")


def swaps(starters: Zoo, _: Path) -> None:
    large = _zoo_of("large", "Sequential([keras.Input([3550]), keras.layers.Dense(3550)])")
    for options in ((), ("--edge",)):
        found = swapping.measure(starters, large.version("large"), options)
        print("\nSwapping a 50 MB model", *options)
        for name, value in found.items():
            print(f"  {name:<48}{value:>10.1f}", flush=True)


def _zoo_of(name: str, keras_model: str) -> Zoo:
    """A zoo that holds one imported Keras export, with random weights."""
    zoo = Zoo(cache_folder() / "bench" / name)
    if not zoo.versions(name):
        with tempfile.TemporaryDirectory() as export:
            script = f"import keras; keras.{keras_model}.export({export!r}, verbose=False)"
            subprocess.run([sys.executable, "-c", script], check=True)
            _zooserve("import", export, "--name", name, "--zoo", str(zoo))
    return zoo


def _zooserve(*arguments: str) -> None:
    subprocess.run([servers.ZOOSERVE, *arguments], check=True)


PARTS = {part.__name__: part for part in (throughput, readiness, imported, batch, swaps)}


def main(data: Path, parts: list[str]) -> None:
    if not shutil.which("h2load"):
        sys.exit("The benchmark needs h2load: install nghttp2-client (Debian) or nghttp2 (brew).")
    zoo = Zoo(cache_folder() / "bench" / "starters")
    _zooserve("init", "--zoo", str(zoo.root))
    for name in parts or PARTS:
        PARTS[name](zoo, data)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
