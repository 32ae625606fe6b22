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
from pathlib import Path

import numpy as np

from peers import calls, large_batch, servers, swapping
from peers.load import Call, calls_per_second
from zoo_store.folders import cache_folder
from zoo_store.zoo import Zoo
from zooserve.tensors import DEFAULT_SIGNATURE

_ROUNDS = 3
_SECONDS = 5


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


def rate(server: servers.Server, call: Call) -> Callable[[], float]:
    return lambda: calls_per_second(server.grpc, call, _SECONDS)


def throughput(zoo: Zoo, data: Path) -> None:
    for call in (calls.mnist(zoo), calls.cat_dog(data)):
        with (
            tempfile.TemporaryDirectory() as alone,
            servers.zooserve(zoo.root, "--no-cache") as ours,
            servers.zooserve(zoo.root, "--no-cache", "--edge") as edge,
        ):
            Path(alone, call.model).symlink_to(zoo.root / call.model)
            with (
                servers.stock_ray_serve(Path(alone), replicas=2) as double,
                servers.stock_ray_serve(Path(alone)) as single,
            ):
                contenders = {"zooserve": rate(ours, call), "zooserve --edge": rate(edge, call)}
                if call.model == "mnist":
                    predict = calls.through_tf_serving(zoo, "mnist", calls.digit_pixels(1))
                    contenders["zooserve, TF Serving's Predict"] = rate(ours, predict)
                contenders["stock Ray Serve, two replicas"] = rate(double, call)
                contenders["stock Ray Serve, one replica"] = rate(single, call)
                compare(f"{call.model}: calls/s", contenders)


def readiness(zoo: Zoo, _: Path) -> None:
    def seconds(start: Callable[[Path], AbstractContextManager[servers.Server]]) -> float:
        with start(zoo.root) as server:
            return server.seconds_to_ready

    compare(
        "Four models: seconds until ready",
        {
            "zooserve": lambda: seconds(servers.zooserve),
            "zooserve --edge": lambda: seconds(lambda path: servers.zooserve(path, "--edge")),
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
    with (
        servers.zooserve(zoo.root, "--no-cache", "--edge") as compiled,
        servers.zooserve(zoo.root, "--no-cache", "--edge", "--no-compile") as plain,
    ):
        contenders = {"compiled": rate(compiled, call), "--no-compile": rate(plain, call)}
        compare("An imported MobileNetV3-Large, through TF Serving's Predict: calls/s", contenders)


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
