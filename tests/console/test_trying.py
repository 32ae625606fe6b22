"""Each form, and the snippets that it offers."""

import ast
import io
import json
import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.browser import THREE, draw, on_pad
from tests.support.console_zoo import MARKUP

pytestmark = pytest.mark.slow

TRANSFER = """([type, bytes]) => {
  const data = new DataTransfer();
  data.items.add(new File([new Uint8Array(bytes)], "photo.png"));
  document.body.dispatchEvent(
    type === "drop"
      ? new DragEvent(type, { dataTransfer: data, bubbles: true })
      : new ClipboardEvent(type, { clipboardData: data, bubbles: true }),
  );
}"""


def noise():
    file = io.BytesIO()
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (64, 64, 3), "u1")).save(file, "PNG")
    return file.getvalue()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def run_snippets(page, folder=None):
    """What the curl and the Python snippet each print, when pasted."""
    answers = []
    for language, program, read in (
        ("curl", "sh", json.loads),
        ("Python", sys.executable, ast.literal_eval),
    ):
        press(page, language)
        code = page.get_by_role("region", name="Snippet").text_content()
        ran = subprocess.run([program], input=code, capture_output=True, text=True, cwd=folder)
        assert ran.returncode == 0, ran.stderr
        answers.append(read(ran.stdout))
    return answers


def test_a_digit_drawn_with_the_mouse(visit, server):
    page = visit(server, "try?model=mnist")
    draw(page, THREE)
    expect(page.locator("output")).to_have_text("3")
    expect(page.get_by_text("The model saw 28 × 28")).to_be_visible()
    expect(page.get_by_label("Time by stage")).to_contain_text("engine")
    assert [it["classification"]["label"] for it in run_snippets(page)] == ["3", "3"]
    press(page, "Clear")
    expect(page.get_by_text("No answer yet")).to_be_visible()


def test_a_digit_drawn_with_a_finger_on_a_phone(visit, server):
    page = visit(server, "try?model=mnist", has_touch=True, viewport={"width": 360, "height": 740})
    touch = page.context.new_cdp_session(page)
    for index, (x, y) in enumerate(on_pad(page, THREE)):
        kind = "touchMove" if index else "touchStart"
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(page.locator("output")).to_have_text("3")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_digit_by_keyboard_and_then_from_the_cache(visit, server):
    page = visit(server, "try?model=mnist")
    page.get_by_role("button", name="Write 7").press("Enter")
    expect(page.locator("output")).to_have_text("7")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Hit in memory")).to_be_visible()


@pytest.mark.parametrize("how", ["drop", "paste"])
def test_a_photo_is_dropped_or_pasted(visit, server, how):
    page = visit(server, "try?model=cat-dog")
    page.get_by_text("Drop a photo here").wait_for()
    page.evaluate(TRANSFER, [how, list(noise())])
    expect(page.locator("output")).to_have_text(re.compile("cat|dog"))
    expect(page.get_by_role("img", name="Your photo")).to_be_visible()


def test_a_chosen_photo_is_named_in_the_snippets(visit, server, tmp_path):
    (file := tmp_path / 'it\'s a "$HOME" `é`.png').write_bytes(noise())
    page = visit(server, "try?model=cat-dog")
    page.locator("input[type=file]").set_input_files(file)
    label = page.locator("output").text_content()
    assert [it["predictions"][0]["label"] for it in run_snippets(page, tmp_path)] == [label] * 2


def test_awkward_texts_survive_the_snippets(visit, server):
    page = visit(server, "try?model=text-similarity")
    page.get_by_label("First text").fill(f"{MARKUP}\nJSON\ntrue\t고양이 🐈 \x7f!")
    press(page, "Compare")
    score = float(page.locator("output").text_content())
    for answer in run_snippets(page):
        assert answer["cache"] == "memory"  # so the very same bytes arrived
        assert answer["score"] == pytest.approx(score, abs=1e-3)


def test_a_row_is_shown_on_a_curve_from_one_call(visit, server):
    page, calls = visit(server, "try?model=salary"), []
    page.on("request", lambda it: it.url.endswith(":predict") and calls.append(it))
    page.get_by_role("spinbutton").fill("40")
    page.keyboard.press("Enter")
    expect(page.get_by_role("img", name="Fitted curve of Salary")).to_be_visible()
    shown = float(page.locator("output").text_content().replace(",", ""))
    assert len(calls) == 1
    for answer in run_snippets(page):
        assert answer["prediction"] == pytest.approx(shown, abs=1)
        expect(page.get_by_text(answer["note"])).to_be_visible()


def test_a_category_is_chosen_from_a_list(visit, server):
    page = visit(server, "try?model=levels")
    page.get_by_role("combobox", name="Level").select_option("high")
    press(page, "Predict")
    expect(page.get_by_text("predicted Salary")).to_be_visible()
    expect(page.get_by_role("region", name="Snippet")).to_contain_text('"Level":"high"')


def test_a_plain_model_gets_an_editor_in_its_shape(visit, server):
    page = visit(server, "try?model=plain")
    editor = page.get_by_label("Inputs as JSON")
    assert json.loads(editor.input_value()) == {"features": [[0]]}
    press(page, "Predict")
    shown = json.loads(page.locator(".outputs").text_content())
    assert [it["tensors"]["outputs"] for it in run_snippets(page)] == [shown] * 2
    editor.fill("{")
    press(page, "Predict")
    expect(page.get_by_role("alert")).to_contain_text("not JSON")


def test_markup_in_labels_columns_and_errors_stays_text(visit, server):
    page = visit(server, "try?model=odd-digits", tolerate="status of 400")
    draw(page, THREE)
    expect(page.locator("output")).to_have_text(f"3{MARKUP}")
    page.get_by_role("link", name="odd-table").click()
    press(page, "Predict")
    expect(page.get_by_text(f"predicted {MARKUP}")).to_be_visible()
    assert all("prediction" in it for it in run_snippets(page))
    page.get_by_role("link", name="plain").click()
    page.get_by_label("Inputs as JSON").fill(json.dumps({MARKUP: 1}))
    press(page, "Predict")
    expect(page.get_by_role("alert")).to_contain_text("<img src=x")
    assert not page.locator("img[src=x]").count()
