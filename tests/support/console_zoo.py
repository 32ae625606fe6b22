"""Small zoos for the console and its routes, made by copying versions and editing manifests."""

import json
import shutil
from pathlib import Path

from zoo_store.version import EXTRAS, MANIFEST, REPORT

SALARY = Path(__file__).parents[1] / "stored_zoos/format-1/salary/1"
MARKUP = "<img src=x onerror=alert(1)>'\"$(echo no)`echo no`\\"
KEYS = """
[[keys]]
key = "admin-key-for-the-tests"
role = "admin"
[[keys]]
key = "salary-key-for-the-tests"
models = ["salary"]
"""
ADMIN_KEY, SALARY_KEY = "admin-key-for-the-tests", "salary-key-for-the-tests"


def add_version(zoo, name, source=SALARY, report=None, edit=lambda manifest: None):
    """`name` is `MODEL/VERSION`."""
    extras = shutil.copytree(source, zoo / name) / EXTRAS
    manifest = json.loads((extras / MANIFEST).read_text())
    edit(manifest)
    (extras / MANIFEST).write_text(json.dumps(manifest))
    if report:
        (extras / REPORT).write_text(report)


def as_plain_tensors(manifest):
    manifest.update(task=None, architecture=None, preprocessing=None, interface={}, metrics={})


def with_a_category(manifest):
    column = {"kind": "category", "name": "Level", "values": ["low", "high"], "ordered": True}
    manifest["preprocessing"]["columns"] = [column | {"fill": None}]
    manifest["interface"]["columns"] = ["Level"]


def with_markup(manifest):
    """In every text of a manifest that the console shows."""
    manifest.update(architecture=MARKUP, metrics={MARKUP: 1})
    interface = manifest["interface"]
    interface["labels"] = [label + MARKUP for label in interface["labels"]]
    if interface["columns"]:
        interface.update(target=MARKUP, columns=[MARKUP])
        manifest["preprocessing"]["columns"][0]["name"] = MARKUP
