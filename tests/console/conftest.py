import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium
from tests.support.console_zoo import (
    MARKUP,
    add_version,
    as_plain_tensors,
    with_a_category,
    with_markup,
)
from tests.support.servers import serve

PATIENCE_MS = 60_000
REPORT = """<h1 style="color: rgb(1, 2, 3)">Trained</h1>
<script>document.querySelector("h1").remove(); top.document.title = "taken"</script>"""


@pytest.fixture(scope="module")
def server(starter_zoo, tmp_path_factory):
    zoo = tmp_path_factory.mktemp("console")
    for model in ("mnist", "cat-dog", "text-similarity"):
        (zoo / model).symlink_to(starter_zoo / model)
    add_version(zoo, "salary/1", report=REPORT)
    add_version(zoo, "steered/1")
    add_version(zoo, "steered/2")
    add_version(zoo, "plain/1", edit=as_plain_tensors)
    add_version(zoo, "levels/1", edit=with_a_category)
    add_version(zoo, "odd-table/1", edit=with_markup)
    add_version(zoo, "odd-digits/1", starter_zoo / "mnist/1", MARKUP, with_markup)
    with serve(zoo, "--edge") as server:
        yield server.wait_until_ready()


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens a page. Any script error, or request to another origin, fails the test.

    So does any error in the browser's log, unless it holds the text `tolerate`.
    """
    contexts, faults = [], []

    def visit(server, place="", tolerate="\0", **options):
        contexts.append(context := browser.new_context(**options))
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        own = (f"{server.url}/", "data:")
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("request", lambda it: it.url.startswith(own) or faults.append(it.url))
        page.on(
            "console", lambda it: it.type != "error" or tolerate in it.text or faults.append(it)
        )
        page.goto(f"{server.url}/#/{place}")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not faults
