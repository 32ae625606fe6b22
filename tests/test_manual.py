"""The README's commands work as written, and the docs' links and options are whole."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.support import digit_pictures, photos
from tests.support.servers import eventually, serve, zooserve
from zoo_cli.commands.serve import command as serve_command

CHECKOUT = Path(__file__).parent.parent
README = (CHECKOUT / "README.md").read_text()
PAGES = sorted([*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/**/*.md")])


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", README, re.MULTILINE | re.DOTALL)


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    """The files that the README supposes its reader to have."""
    from tests.support.saved_models import half_plus_two

    rng = np.random.default_rng(0)
    (tmp_path / "photo.jpg").write_bytes(photos.encode(photos.quadrants(), "JPEG"))
    seven = digit_pictures.canvas(digit_pictures.pen_strokes(7, rng), rng)
    (tmp_path / "seven.png").write_bytes(seven)
    photos.write_colour_folders(tmp_path / "photos", 20)
    half_plus_two(tmp_path / "exported")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.slow
def test_the_readme_works_as_written(readers_folder, starter_zoo, confined_ray, capsys):
    env = {"ZOOSERVE_ZOO": str(shutil.copytree(starter_zoo, readers_folder / "zoo"))}
    with serve(None, env=env) as server:
        env["ZOOSERVE_ADDRESS"] = server.wait_until_ready().address
        for line in "".join(blocks("sh")).splitlines():
            program, *arguments = shlex.split(line, comments=True)
            if program == "make":
                assert f"\n{arguments[0]}:" in (CHECKOUT / "Makefile").read_text()
            elif program == "zooserve":
                # How quick this machine is, is no test's business.
                patience = ["--p95=60000", "--p99=60000"] * (arguments[0] == "loadtest")
                result = zooserve(*arguments, *patience, env=env)
                assert (result.returncode, "Traceback" in result.stderr) == (0, False), result
                assert result.stdout.strip(), line
        for program in blocks("python"):
            exec(program.replace("127.0.0.1:8500", server.address), {})
        assert capsys.readouterr().out == "7\n"
        with server.client() as client:
            serving = lambda: {it.name for it in client.models() if it.state == "available"}  # noqa: E731
            eventually(lambda: {"birds", "ranker"} <= serving())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in {
                re.sub(r"[^\w -]", "", it).replace(" ", "-").lower() for it in headings
            }


def test_the_configuration_page_lists_exactly_the_servers_options():
    table = (CHECKOUT / "docs/configuration.md").read_text()
    listed = {
        flag for row in re.findall(r"^\| (`--.*?) \|", table, re.M) for flag in row.split(", ")
    }
    assert listed == {f"`{option.opts[0]}`" for option in serve_command.params}
