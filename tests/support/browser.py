"""Headless Chromium, from PATH."""

import shutil
from contextlib import contextmanager
from itertools import pairwise

from playwright.sync_api import sync_playwright

# Chromium would otherwise call home at every start.
_QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
THREE = [(28, 24), (45, 16), (62, 19), (68, 30), (61, 42), (45, 48), (63, 53), (72, 66), (64, 80)]
THREE += [(45, 85), (27, 77)]


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "these tests need Chromium on PATH: run scripts/get_chromium.sh"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_QUIET)


def on_pad(page, stroke):
    """The page's coordinates for a stroke given in percent of the pad, with its corners cut."""
    for _ in range(3):
        cuts = [(a, b, t) for a, b in pairwise(stroke) for t in (0.25, 0.75)]
        stroke = [tuple(p + (q - p) * t for p, q in zip(a, b, strict=True)) for a, b, t in cuts]
    box = page.get_by_role("img", name="Drawing pad").bounding_box()
    points = [(x * box["width"] / 100, y * box["height"] / 100) for x, y in stroke[::2]]
    return [(box["x"] + x, box["y"] + y) for x, y in points]


def draw(page, stroke):
    first, *rest = on_pad(page, stroke)
    page.mouse.move(*first)
    page.mouse.down()
    for point in rest:
        page.mouse.move(*point)
    page.mouse.up()
