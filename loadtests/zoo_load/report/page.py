"""A report as one HTML file that needs nothing else."""

from importlib import resources

import jinja2

from zoo_load.report.figures import Report
from zoo_load.report.plots import draw_plots


def render_page(report: Report) -> str:
    source = resources.files("zoo_load.report").joinpath("page.html").read_text("utf-8")
    template = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined)
    return template.render(report=report, plan=report.plan, plots=draw_plots(report.as_json()))
