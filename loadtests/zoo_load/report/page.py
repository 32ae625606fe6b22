"""A report as one HTML file that needs nothing else."""

from importlib import resources

import jinja2

from zoo_load.report.figures import Report
from zoo_load.report.plots import draw_plots


def render_page(report: Report) -> str:
    source = resources.files("zoo_load.report").joinpath("page.html").read_text("utf-8")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    template = environment.from_string(source)
    return template.render(report=report, plan=report.plan, plots=draw_plots(report.as_json()))
