"""Classifiers of flat colours, whose answers a test can work out, and zoos made of them."""

import shutil
from contextlib import contextmanager

import numpy as np
from msgspec.structs import replace

from tests.support.photos import encode
from tests.support.servers import PATIENCE, eventually, serve
from zoo_load.compare.proxy import Proxy
from zoo_store.manifest import Cascade, Interface, read_manifest
from zoo_store.steps import PhotoStep
from zoo_store.version import EXTRAS, MANIFEST
from zoo_store.zoo import Zoo
from zooserve.tensors import ANY_SIZE, TensorSpec

RGB = ("red", "green", "blue")
STEP = PhotoStep(height=4, width=4)
CASCADE = Cascade(cloud_model="large", threshold=0.9)
SMALL = np.diag([0.05, 0.05, 0.05])
LARGE = np.diag([0.05, 0.1, 0.05])


def flat(red, green, blue):
    return encode(np.full((8, 8, 3), (red, green, blue), np.uint8))


# `SMALL` takes both for red. `LARGE` takes the second for green.
SURE, UNSURE = flat(250, 0, 0), flat(110, 100, 0)


def build(folder, weights):
    """A version whose probabilities are the softmax of the mean colour times `weights`."""
    import tensorflow as tf

    from zoo_training.export import Export
    from zoo_training.job import Graph, Recipe

    class Colours:
        name = "cat-dog"

        def build(self, recipe):
            kernel = tf.Variable(np.float32(weights))

            def forward(pixels):
                colour = tf.reduce_mean(tf.cast(pixels, tf.float32), (1, 2))
                return {"probabilities": tf.nn.softmax(colour @ kernel)}

            checks = [{"pixels": np.full((1, 4, 4, 3), (9, 5, 1), np.uint8)}]
            inputs = {"pixels": TensorSpec("uint8", (ANY_SIZE, 4, 4, 3))}
            return Graph(forward=forward, inputs=inputs, variables=[kernel], checks=checks)

    interface = Interface(labels=RGB)
    recipe = Recipe(architecture="colours", preprocessing=STEP, interface=interface, weights={})
    export = Export(Colours(), recipe, folder)
    export.compile("float32")
    export.seal({}, {})
    return folder


def publish(root, name, built, labels=RGB, cascade=None):
    """Add a built version to a zoo, under these labels."""
    zoo = Zoo(root)
    with zoo.draft() as draft:
        shutil.copytree(built, draft, dirs_exist_ok=True)
        path = draft / EXTRAS / MANIFEST
        changes = {"interface": Interface(labels=labels), "cascade": cascade}
        replace(read_manifest(path), **changes).write(path)
        return zoo.publish(name, draft)


def proxy_to(server):
    host, port = server.address.split(":")
    return Proxy((host, int(port)))


@contextmanager
def device(zoo, cloud_address, *options, timeout=PATIENCE):
    """An edge server that has a cloud."""
    cloud = ("--cloud", cloud_address, "--cloud-timeout", timeout)
    with serve(zoo, "--edge", *cloud, *options) as server:
        yield server.wait_until_ready()


def until_listed(client, model):
    eventually(lambda: model in {info.name for info in client.models()}, f"a listing of {model}")
