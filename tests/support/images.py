"""Replays a target of deploy/Dockerfile in a folder that stands for the image's root."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from string import Template

from dockerfile_parse import DockerfileParser

CHECKOUT = Path(__file__).parents[2]

_INSTALLED = ("/src", "/opt/zooserve", "/usr/local/bin")
DATA_FOLDERS = ("/var/lib/zooserve", "/zoo", "/bundle", "/keys", "/data", "(/etc)?/prometheus")
# How this machine reaches a package index and the hub, and nothing about its Python packages.
_REACH = re.compile(r"PIP_.*|HF_.*|SSL_CERT_.*|REQUESTS_CA_BUNDLE|.*_PROXY", re.IGNORECASE)


def stages():
    """The instructions of each stage, beginning with its FROM."""
    parser = DockerfileParser(fileobj=BytesIO((CHECKOUT / "deploy/Dockerfile").read_bytes()))
    found = {}
    for step in parser.structure:
        if step["instruction"] == "FROM":
            base, _, name = step["value"].split()
            steps = found[name] = [("FROM", base)]
        elif step["instruction"] != "COMMENT":
            steps.append((step["instruction"], step["value"]))
    return found


def instructions(stage):
    """Those of its base stages too."""
    steps = stages()[stage]
    base = steps[0][1]
    return instructions(base) + steps[1:] if base in stages() else steps


def reroot(text, folders, root):
    return re.sub(rf"(?<![\w./])(?=({'|'.join(folders)})\b)", str(root), text)


@dataclass
class Image:
    """`env` and the commands have paths as the Dockerfile wrote them."""

    root: Path
    env: dict
    entrypoint: list = field(default_factory=list)
    command: list = field(default_factory=list)
    health_check: list | None = None

    def locate(self, text):
        return reroot(text, _INSTALLED, self.root)


def host_image():
    """For a third party's image, whose programs are taken from this machine."""
    return Image(Path("/"), {"PATH": os.environ["PATH"]})


def build(target, root):
    """A target built in the root of another shares the steps that the two have in common."""
    (root / "usr/local/bin").mkdir(parents=True, exist_ok=True)
    if not (root / "usr/local/bin/python").exists():
        for name in ("python", "python3"):
            (root / "usr/local/bin" / name).symlink_to(Path(sys.executable).resolve())
    image = _replay(target, root)
    shutil.rmtree(root / "src", ignore_errors=True)  # no final stage has the source
    return image


def outside_settings():
    return {name: value for name, value in os.environ.items() if _REACH.fullmatch(name)}


def _replay(stage, root):
    image, folder, arguments = Image(root, {"PATH": "/usr/local/bin:/usr/bin:/bin"}), root, {}
    for instruction, value in instructions(stage):
        flags, rest = re.fullmatch(r"((?:--\S+\s+)*)(.*)", value).groups()
        match instruction:
            case "ARG" | "ENV":
                pairs = (it.split("=", 1) for it in shlex.split(rest))
                found = {name: Template(text).substitute(image.env) for name, text in pairs}
                (arguments if instruction == "ARG" else image.env).update(found)
            case "WORKDIR":
                folder = root / rest.lstrip("/")
                folder.mkdir(parents=True, exist_ok=True)
            case "COPY" if earlier := re.search(r"--from=(\S+)", flags):
                source, destination = rest.split()
                assert source == destination, "an environment works only where it was made"
                if not (root / source.lstrip("/")).exists():
                    _replay(earlier[1], root)
            case "COPY":
                source, destination = rest.split()
                _copy(source, Path(folder, image.locate(destination)))
            case "RUN":
                _run(rest, image, folder, arguments)
            case "ENTRYPOINT":
                image.entrypoint, image.command = json.loads(rest), []
            case "CMD":
                image.command = json.loads(rest)
            case "HEALTHCHECK":
                script = rest.removeprefix("CMD ")
                image.health_check = None if rest == "NONE" else ["sh", "-c", script]
            case _:
                assert instruction in ("FROM", "USER", "EXPOSE"), f"cannot replay {instruction}"
    return image


def _copy(source, destination):
    """From the build context: what .dockerignore lets through."""
    rules = (CHECKOUT / ".dockerignore").read_text().splitlines()
    admitted = [rule[1:] for rule in rules if rule.startswith("!")]
    if source != ".":
        assert source in admitted
        shutil.copy(CHECKOUT / source, destination)
        return
    for name in admitted:
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        if (CHECKOUT / name).is_dir():
            caches = shutil.ignore_patterns("__pycache__")
            shutil.copytree(CHECKOUT / name, destination / name, ignore=caches)
        else:
            shutil.copy(CHECKOUT / name, destination / name)


def _run(script, image, folder, arguments):
    # A test may not add a user to this machine.
    script = re.sub(r"useradd [^&]*&&|--(owner|group) \S+", "", script)
    script = reroot(image.locate(script), DATA_FOLDERS, image.root)
    done = image.root / "steps"
    if done.exists() and script in done.read_text().splitlines():
        return
    env = outside_settings() | arguments | {"PATH": image.locate(image.env["PATH"])}
    env["PIP_COMPILE"] = "false"  # bytecode for all of TensorFlow would double the time
    subprocess.run(["sh", "-ec", script], cwd=folder, env=env, check=True)
    with done.open("a") as steps:
        print(script, file=steps)
