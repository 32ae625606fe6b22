"""The zoo view, the live charts, keys, and a server that is empty or gone."""

import os
import re
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.console_zoo import ADMIN_KEY, KEYS, MARKUP, SALARY_KEY, add_version
from tests.support.servers import serve

pytestmark = pytest.mark.slow

ROW = {"row": {"YearsExperience": 3}}


def confirm(page, action):
    page.get_by_role("dialog").get_by_role("button", name=action).click()


def enter_key(page, key):
    page.get_by_role("dialog").get_by_label("Key").fill(key)
    page.keyboard.press("Enter")


def test_rolling_back_trying_and_promoting(visit, server):
    page = visit(server, "zoo")
    model = page.get_by_role("region", name="steered")
    newest = model.get_by_label("Version 2")
    expect(newest).to_contain_text("× TensorFlow's speed")
    model.get_by_role("button", name="Roll back").click()
    confirm(page, "Roll back")
    expect(newest).to_contain_text("it was rolled back")

    for role in ("Shadow", "Canary"):
        newest.get_by_role("button", name="Promote").click()
        page.get_by_role("radio", name=role).check()
        if role == "Canary":
            page.get_by_label("Percent of calls").fill("100")
        confirm(page, "Promote")
        results = model.get_by_label(f"{role} results for v2")
        results.wait_for()
        server.http.post("/zoo/v1/models/steered:predict", json=ROW).raise_for_status()
        expect(results).to_contain_text("Calls1Errors0")

    other = visit(server, "try?model=steered")
    other.get_by_role("button", name="Predict").click()
    expect(other.locator(".facts")).to_contain_text("Version2")
    other.get_by_role("combobox", name="Version").select_option("1")
    expect(other.locator(".facts")).to_contain_text("Version1")

    newest.get_by_role("button", name="Promote").click()
    confirm(page, "Promote")
    expect(model).to_contain_text("steered:2 is live.")
    expect(results).to_be_hidden()


def test_a_report_keeps_its_style_but_runs_no_script(visit, server):
    page = visit(server, "zoo", tolerate="sandboxed")
    page.get_by_role("region", name="salary").get_by_role("button", name="Report").click()
    heading = page.frame_locator("dialog iframe").frame_locator("iframe").locator("h1")
    expect(heading).to_have_css("color", "rgb(1, 2, 3)")
    assert page.title() == "zooserve"


def test_markup_in_a_name_or_a_reason_stays_text(visit, server):
    listed = server.http.get("/zoo/v1/models/salary").json()
    listed["models"][0].update(name=MARKUP, reason=f"why {MARKUP}")
    page = visit(server, "try")
    page.route("**/zoo/v1/models**", lambda route: route.fulfill(json=listed))
    page.route("**/zoo/v1/models/*", lambda route: route.fulfill(json=listed))
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    page.get_by_role("link", name="Zoo", exact=True).click()
    expect(page.get_by_text(f"why {MARKUP}")).to_be_visible()
    assert not page.locator("img[src=x]").count()


def test_the_charts_follow_the_calls(visit, server):
    page = visit(server, "live")
    expect(page.get_by_text("No calls yet")).to_be_visible()
    readings = page.locator(".panels")
    expected = re.compile(r"s ?p50.*s ?p99.*50%hit rate.*1calls per batch")
    for years in range(1000):
        for _ in range(2):
            row = {"row": {"YearsExperience": 100 + years}}
            server.http.post("/zoo/v1/models/salary:predict", json=row)
        page.wait_for_timeout(200)
        if expected.search(readings.text_content()):
            return
    pytest.fail(readings.text_content())


def test_keys_are_asked_for_and_never_shown(visit, tmp_path):
    add_version(tmp_path / "zoo", "salary/1", report="<h1>Private</h1>")
    add_version(tmp_path / "zoo", "secret/1")
    (keys := tmp_path / "keys.toml").write_text(KEYS)
    with serve(tmp_path / "zoo", "--edge", "--keys-file", keys) as server:
        page, urls = visit(server.wait_until_ready(), tolerate="status of 40"), []
        page.on("request", lambda it: urls.append(it.url))
        page.get_by_role("button", name="Enter a key").click()
        enter_key(page, SALARY_KEY)
        page.get_by_role("button", name="Predict").click()
        snippet = page.get_by_role("region", name="Snippet").text_content()
        assert SALARY_KEY not in snippet and "secret" not in page.content()
        env = os.environ | {"ZOOSERVE_API_KEY": SALARY_KEY}
        assert "prediction" in subprocess.check_output(["sh"], input=snippet, text=True, env=env)

        page.get_by_role("link", name="Zoo", exact=True).click()
        page.get_by_role("button", name="Report").click()
        expect(page.get_by_role("dialog")).to_contain_text("admin key")
        enter_key(page, ADMIN_KEY)
        report = page.frame_locator("dialog iframe").frame_locator("iframe")
        expect(report.locator("h1")).to_have_text("Private")
        assert "key-for" not in str([urls, page.url, page.context.storage_state()])
        page.close()


def test_an_edge_server_shows_that_its_cloud_answered(visit, server, tmp_path):
    add_version(tmp_path, "own/1")
    with serve(tmp_path, "--edge", "--cloud", server.address) as edge:
        page = visit(edge.wait_until_ready(), "try?model=own")
        page.get_by_role("link", name="salary").click()
        page.get_by_role("heading", name="salary").wait_for()
        page.get_by_role("button", name="Predict").click()
        expect(page.locator(".facts")).to_contain_text("Answered byCloud")
        expect(page.get_by_role("img", name="Fitted curve")).to_be_visible()
        page.get_by_role("link", name="Zoo", exact=True).click()
        expect(page.get_by_role("region", name="salary")).to_contain_text("in the cloud")
        page.close()


def test_an_empty_zoo_fills_and_then_its_server_goes(visit, tmp_path):
    (zoo := tmp_path / "zoo").mkdir()
    with serve(zoo, "--edge") as server:
        page = visit(server.wait_until_ready(), tolerate="Failed to load resource")
        expect(page.get_by_text("The zoo is empty")).to_be_visible()
        add_version(tmp_path, "salary/1")
        (tmp_path / "salary").rename(zoo / "salary")
        page.get_by_role("spinbutton").fill("2")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(page.get_by_role("spinbutton")).to_have_value("2")
