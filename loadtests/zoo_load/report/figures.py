"""The figures of a test, as every form of its report shows them."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from zoo_load.latencies import PERCENTILES, percentiles, percentiles_at
from zoo_load.plan import Plan
from zoo_load.tallies import Measurement, Second, Tally
from zoo_load.verdicts import find_caveats, find_misses

_RANKS = (10, 25, 50, 75, 90, 95, 98, 99, 99.5, 99.9, 99.99)
# The columns of the table that appear only if some model has the figure.
_SHARES = {"hit_rate": "CACHE HITS", "accuracy": "ACCURACY", "cloud_share": "FROM CLOUD"}

Figures = dict[str, Any]


@dataclass(frozen=True)
class Step:
    """One measurement, and the rate that it aimed at."""

    plan: Plan
    rate: float | None
    measurement: Measurement

    @cached_property
    def misses(self) -> list[str]:
        return find_misses(self.measurement, self.plan.objectives)

    @cached_property
    def models(self) -> dict[str, Figures]:
        seconds = self.measurement.seconds
        return {name: _figures(it, seconds) for name, it in self.measurement.tallies.items()}


@dataclass(frozen=True)
class Report:
    """After a search, `shown` is the highest of the `steps` to pass, or else the lowest."""

    plan: Plan
    shown: Step
    steps: list[Step] = field(default_factory=list)

    @property
    def highest_rate(self) -> float | None:
        return self.shown.rate if self.steps and not self.shown.misses else None

    @property
    def caveats(self) -> list[str]:
        """What limits a search is what happened at the lowest rate that failed."""
        failed = [step for step in self.steps if step.misses]
        limiting = min(failed, key=lambda step: step.rate or 0, default=self.shown)
        when = f"At {limiting.rate:,g} calls/s: " if self.steps else ""
        return [when + caveat for caveat in find_caveats(limiting.measurement)]

    @property
    def conclusions(self) -> list[str]:
        if self.highest_rate:
            whom = "the mix" if self.plan.weights else "each model"
            rate = f"{self.highest_rate:,g} calls/s"
            return [f"The highest rate that met every objective is {rate} for {whom}."]
        return [f"Missed: {miss}" for miss in self.shown.misses] or ["Every objective was met."]

    def table(self) -> list[list[str]]:
        """With a first row of headings."""
        models = self.shown.models
        shares = [key for key in _SHARES if any(key in it for it in models.values())]
        latencies = [f"{key} ms" for key in PERCENTILES]
        rows = [
            [
                name,
                f"{it['calls/s']:,.{0 if it['calls/s'] >= 10 else 1}f}",
                *(f"{it[key]:.2f}" if key in it else "-" for key in PERCENTILES),
                str(it["failures"]),
                *(f"{it[key]:.1%}" if key in it else "-" for key in shares),
            ]
            for name, it in models.items()
        ]
        return [
            ["MODEL", "CALLS/S", *latencies, "FAILED", *map(_SHARES.__getitem__, shares)],
            *rows,
        ]

    def as_json(self) -> Figures:
        measurement = self.shown.measurement
        whole = {
            "models": {
                name: figures | _series(measurement.tallies[name], measurement.seconds)
                for name, figures in self.shown.models.items()
            },
            "misses": self.shown.misses,
            "caveats": self.caveats,
            "seconds": measurement.seconds,
            "generator_cpu": [effort.cpu for effort in measurement.efforts],
            "plan": asdict(self.plan),
        }
        if self.steps:
            steps = [
                {"rate": it.rate, "models": it.models, "misses": it.misses} for it in self.steps
            ]
            whole["search"] = {"highest_rate": self.highest_rate, "steps": steps}
        return whole


def _figures(tally: Tally, seconds: float) -> Figures:
    in_time = sum(sum(second.latencies.values()) for second in tally.timeline.values())
    lookups = sum(tally.caches.values()) - tally.caches.get("off", 0)
    shares = {
        "repeated_share": (tally.repeated, tally.calls),
        "hit_rate": (lookups - tally.caches.get("miss", 0), lookups),
        "accuracy": (tally.agreed, tally.labelled),
        "cloud_share": (tally.sites.get("cloud", 0), sum(tally.sites.values())),
    }
    return {
        "calls": tally.calls,
        "calls/s": in_time / seconds,
        **percentiles(tally.latencies),
        "failures": tally.failures,
        "wrong": tally.wrong,
        "unsent": tally.unsent,
        "errors": tally.errors,
        "cache": tally.caches,
        **{name: part / whole for name, (part, whole) in shares.items() if whole},
    }


def _series(tally: Tally, seconds: float) -> Figures:
    timeline = []
    for place in range(max(1, round(seconds))):
        second, length = tally.timeline.get(place, Second()), min(1, seconds - place)
        rates = {
            "calls/s": sum(second.latencies.values()) / length,
            "failures/s": second.failures / length,
        }
        timeline.append({"second": place + 1, **rates, **percentiles(second.latencies)})
    latencies = percentiles_at(tally.latencies, _RANKS) if tally.latencies else []
    spread = [{"percentile": rank, "ms": ms} for rank, ms in zip(_RANKS, latencies, strict=False)]
    return {"timeline": timeline, "spread": spread}
