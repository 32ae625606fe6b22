"""The results as Markdown tables."""

import math
from collections.abc import Iterable, Iterator, Sequence

from peers import contenders, targets
from peers.parts import throughput
from peers.results import Key, Results
from peers.workloads import WORKLOADS

_HEADINGS = {
    "workers": "Workers",
    "rate": "Per second",
    "server_rate": "The server's own rate",
    "p50_ms": "p50, ms",
    "p99_ms": "p99, ms",
    "added_ms": "Added, ms",
    "server_us": "Server CPU, µs a call",
    "generator_cores": "Generator, share of a core",
    "hit_share": "Hits",
    "seconds_to_ready": "Seconds until ready",
    "mb": "MB",
    "minutes": "Minutes",
    "swaps": "Swaps",
    "kills": "Kills",
    "mb_before": "MB before",
    "mb_most": "MB at most",
    "mb_after": "MB after",
    "failed": "Failed or refused",
}
_SHARES = ("generator_cores", "hit_share")
_WITH_RANGE = ("rate", "server_rate", "p50_ms", "added_ms", "server_us", "seconds_to_ready", "mb")


def markdown(results: Results, parts: Iterable[str]) -> str:
    sections = {"Targets": targets_table(results)}
    for name in WORKLOADS:
        keys = sorted(throughput.keys(results, name), key=results.median, reverse=True)
        sections[f"{name}, 64 in flight"] = _figures(results, keys)
    sections["mnist, one at a time"] = _figures(results, throughput.keys(results, "mnist", True))
    for part in parts:
        if part != throughput.PART:
            sections[part.capitalize()] = _figures(results, results.keys(part))
    sections["Errors"] = errors_table(results)
    return "\n".join(f"## {title}\n\n{table}" for title, table in sections.items() if table)


def targets_table(results: Results) -> str:
    return _table(
        ("What", "Ours", "Against", "Theirs", "Ratio", "Target", ""),
        [
            (
                row.what,
                _amount(row.ours, row.unit),
                row.against,
                _amount(row.theirs),
                "" if math.isnan(row.ratio) else f"{row.ratio:.3g}x",
                f"at least {row.least:g}x" if row.least else f"at most {row.most:g}x",
                row.verdict,
            )
            for row in targets.rows(results)
        ],
    )


def errors_table(results: Results) -> str:
    failed = (turn for turn in results.turns if turn.error)
    rows = [(it.part, it.contender, it.case, " ".join(it.error.split())[:200]) for it in failed]
    return _table(("Part", "Server", "Case", "Error"), rows)


def _figures(results: Results, keys: Sequence[Key]) -> str:
    """A column for each figure that some row has. Medians, with the range in brackets."""
    shown = [it for it in _HEADINGS if any(results.spread(key, it).high > 0 for key in keys)]

    def cells(key: Key) -> Iterator[str]:
        yield from (contenders.title(key.contender), key.case)
        for figure in shown:
            median, low, high = results.spread(key, figure)
            if figure in _SHARES and not math.isnan(median):
                yield f"{median:.0%}"
            elif figure in _WITH_RANGE and low < high:
                yield f"{_amount(median)} ({_amount(low)} to {_amount(high)})"
            else:
                yield _amount(high if figure == "failed" else median)

    headings = ("Server", "Case", *(_HEADINGS[figure] for figure in shown))
    return _table(headings, [list(cells(key)) for key in keys])


def _amount(value: float, unit: str = "") -> str:
    if math.isnan(value):
        return ""
    return f"{value:{',.0f' if value >= 100 else '.3g'}} {unit}".rstrip()


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = (headings, ["---"] * len(headings), *rows) if rows else ()
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
