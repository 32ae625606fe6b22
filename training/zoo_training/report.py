"""The self-contained HTML report that every trained version carries."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass

import jinja2
from matplotlib.figure import Figure

from zoo_store.manifest import Manifest


@dataclass(frozen=True)
class Picture:
    png: bytes
    caption: str


@dataclass(frozen=True, kw_only=True)
class Section:
    """A heading and any of: a paragraph, a chart, a table (header row first) and pictures."""

    title: str
    text: str = ""
    chart: Figure | None = None
    table: Sequence[Sequence[str | float]] = ()
    pictures: Sequence[Picture] = ()


def new_chart(width: float = 8, height: float = 3.4) -> Figure:
    """A figure that needs no display and holds no global state."""
    return Figure(figsize=(width, height), layout="constrained")


def render_report(model: str, manifest: Manifest, sections: Sequence[Section]) -> str:
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    environment.filters |= {"data_url": _data_url, "png": _png, "cell": format_value}
    template = environment.get_template("report.html.jinja")
    return template.render(model=model, manifest=manifest, sections=sections)


def format_value(value: str | float) -> str:
    if isinstance(value, str):
        return value
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _png(chart: Figure) -> bytes:
    buffer = io.BytesIO()
    chart.savefig(buffer, format="png", dpi=130)
    return buffer.getvalue()


def _data_url(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()
