"""Every program in `examples/` runs against the starter models, and gets their answers."""

import runpy
import sys
from pathlib import Path

import pytest
from PIL import Image

from zooserve import Row, TextPair

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(starter_server, monkeypatch, capsys):
    def run(name, *arguments):
        rest = starter_server.url.removeprefix("http://")
        address = rest if name.endswith("_rest.py") else starter_server.address
        monkeypatch.setattr(sys, "argv", [name, address, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return [line.strip() for line in capsys.readouterr().out.splitlines()]

    return run


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.glob("*.py")))
def test_an_example_prints_the_models_answer(starter_server, run, name):
    with starter_server.client() as client:
        salary = client.predict("salary", Row({"YearsExperience": 5})).result
        pair = TextPair("A man plays guitar", "Someone makes music")
        score = client.predict("text-similarity", pair).result
    assert run(name)[0] in (f"salary: {salary:.0f}", f"similarity: {score:.2f}")


def test_the_native_client_classifies_a_photo(run, tmp_path):
    Image.effect_noise((64, 64), 50).save(photo := tmp_path / "photo.jpg")
    assert run("native_client.py", photo)[-1].startswith((f"{photo}: cat", f"{photo}: dog"))


def test_the_stream_goes_on_past_a_bad_row(run):
    _, bad, far = run("native_streaming.py")
    assert bad.startswith("refused: ") and "YearsExperience" in bad
    assert far.startswith("salary: ") and "extrapolat" in far
