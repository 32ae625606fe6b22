"""A virtual environment for each peer, since their requirements clash."""

import subprocess
import sys
from pathlib import Path

from peers.workloads import FOLDER

_REQUIREMENTS = Path(__file__).with_name("requirements")
NAMES = ("triton", "kserve", "mosec")


def python(name: str) -> Path:
    return FOLDER / "peers" / name / "bin/python"


def prepare(name: str) -> None:
    uv, interpreter = (sys.executable, "-m", "uv", "--quiet"), python(name)
    if not interpreter.exists():
        folder = interpreter.parents[1]
        subprocess.run([*uv, "venv", "--python", sys.executable, folder], check=True)
    requirements = _REQUIREMENTS / f"{name}.txt"
    subprocess.run([*uv, "pip", "install", "--python", interpreter, "-r", requirements], check=True)
