"""`zooserve tf-serving`, and the folders and files that it reads."""

import shutil
from contextlib import contextmanager

from tests.support.servers import Server, eventually, free_port
from tests.support.tf_client import TfClient


def start(*flags, env=None):
    """On free ports, unless the flags, of which the last wins, say otherwise."""
    ports = (f"--port={free_port()}", f"--rest_api_port={free_port()}")
    return Server("tf-serving", *ports, *flags, env=env)


@contextmanager
def standing_in(*flags, env=None):
    """The server, once ready, and a client of it."""
    with start(*flags, env=env) as server, TfClient(server.wait_until_ready().address) as client:
        yield server, client
        assert "Traceback" not in server.output, server.output


def place(model, version_folder):
    """Make a version appear whole."""
    shutil.copytree(model, version_folder.with_name("incoming")).rename(version_folder)


def model_config(*models):
    """Each model is a name, a folder, and any further fields as text."""
    entry = 'config {{ name: "{}" base_path: "{}" model_platform: "tensorflow" {} }}'
    entries = (entry.format(name, base, " ".join(more)) for name, base, *more in models)
    return f"model_config_list {{ {' '.join(entries)} }}"


def label(name, number):
    return f'version_labels {{ key: "{name}" value: {number} }}'


def answer(client, model="default", **choice):
    """The version of a `linear` model that answered, and its factor."""
    response = client.respond(model, {"x": [[1.0, 1.0]]}, **choice)
    return response.model_spec.version.value, response.outputs["y"].float_val[0]


def wait_for_states(client, *states, model="default"):
    eventually(lambda: client.states(model) == list(states), states)
