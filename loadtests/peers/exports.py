"""Zoos that each hold one imported Keras export, with random weights."""

import subprocess
import sys
import tempfile

from peers.workloads import FOLDER, ZOOSERVE
from zoo_store.zoo import Zoo

_KERAS_MODELS = {
    "mobilenet": "applications.MobileNetV3Large((224, 224, 3), weights=None)",
    "large": "Sequential([keras.Input([3550]), keras.layers.Dense(3550)])",  # 50 MB
}


def zoo_of(name: str) -> Zoo:
    return Zoo(FOLDER / name)


def prepare() -> None:
    for name, model in _KERAS_MODELS.items():
        if not (zoo := zoo_of(name)).versions(name):
            with tempfile.TemporaryDirectory() as export:
                script = f"import keras; keras.{model}.export({export!r}, verbose=False)"
                subprocess.run([sys.executable, "-c", script], check=True)
                command = [ZOOSERVE, "import", export, "--name", name, "--zoo", str(zoo)]
                subprocess.run(command, check=True)
