"""Retakes the README's picture of the console, from a server of the starter models.

Usage: python -m tests.console.screenshot http://127.0.0.1:8501
"""

import io
import sys

from PIL import Image

from tests.support.browser import THREE, chromium, draw

if __name__ == "__main__":
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1240, "height": 900}, device_scale_factor=1.25)
        page.goto(f"{sys.argv[1]}/#/try?model=mnist")
        page.get_by_role("button", name="Write 0").click()  # a server's first call is its slowest
        page.get_by_text("This call").wait_for()
        page.get_by_role("button", name="Clear").click()
        draw(page, THREE)
        page.get_by_text("This call").wait_for()
        picture = Image.open(io.BytesIO(page.screenshot(full_page=True, animations="disabled")))
    picture.save("docs/images/console.png", optimize=True)
