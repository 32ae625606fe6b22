"""Keeps the terminal for zooserve's own words. `ZOOSERVE_DEBUG=1` lets everything through."""

import logging
import os
import sys
import warnings
from collections.abc import Iterable, Sequence

import click


def quieten_libraries() -> None:
    """Discard what native code and child processes write to standard error; keep Python's."""
    debug = bool(os.environ.get("ZOOSERVE_DEBUG"))
    if not debug:
        ours = os.dup(2)
        with open(os.devnull, "w") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        sys.stderr = os.fdopen(ours, "w", buffering=1, errors="backslashreplace")
        warnings.simplefilter("ignore")
    handler = logging.StreamHandler()
    handler.addFilter(lambda record: debug or record.name.startswith("zoo"))
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=[handler])
    if not debug:
        for name in ("tensorflow", "absl", "huggingface_hub"):  # these bring their own handlers
            logging.getLogger(name).addFilter(lambda _: False)


def structure_log() -> None:
    """For a server. Debugging keeps Python's own format, with each exception's text."""
    from zoo_cli.log_format import LogFormat

    if not os.environ.get("ZOOSERVE_DEBUG"):
        for handler in logging.getLogger().handlers:
            handler.setFormatter(LogFormat(as_json=not sys.stderr.isatty()))


def print_table(rows: Iterable[Sequence[str]]) -> None:
    """Print left-aligned columns."""
    table = list(rows)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    click.echo("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table))


def format_number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
