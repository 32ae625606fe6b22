"""How a measurement stands against the objectives, and whether it can be trusted."""

from collections.abc import Iterator

from zoo_load.latencies import percentiles
from zoo_load.plan import Objectives
from zoo_load.tallies import Measurement, Tally

_BUSY_CPU = 0.8
# On a machine this full, a generator cannot get a whole core, so half as much is a sign.
_FULL_MACHINE = 0.95
# The share of a schedule's calls that may be late, or unsent, before it matters.
_NEGLIGIBLE = 0.05


def find_misses(measurement: Measurement, objectives: Objectives) -> list[str]:
    tallies = measurement.tallies.items()
    return [f"{name}: {miss}" for name, tally in tallies for miss in _misses(tally, objectives)]


def _misses(tally: Tally, objectives: Objectives) -> Iterator[str]:
    if not tally.calls:
        yield "no call was answered"
        return
    for name, value in percentiles(tally.latencies).items():
        if (limit := getattr(objectives, name)) is not None and value > limit:
            yield f"{name} is {value:.2f} ms, above {limit:g} ms"
    commonest = max(tally.errors, key=tally.errors.__getitem__, default="")
    if tally.failures > objectives.errors * tally.calls:
        yield f"{tally.failures} of {tally.calls} calls failed: {commonest}"
    elif tally.wrong:
        yield f"{tally.wrong} of {tally.calls} answers were wrong"
    if tally.unsent > max(1, _NEGLIGIBLE * (due := tally.calls + tally.unsent)):
        yield f"the rate was not reached: {tally.unsent} of {due} calls were never sent"
    if objectives.accuracy is not None and tally.labelled:
        accuracy = tally.agreed / tally.labelled
        if accuracy < objectives.accuracy:
            yield f"accuracy is {accuracy:.4f}, below {objectives.accuracy:g}"


def find_caveats(measurement: Measurement) -> list[str]:
    """Why the figures may say more about the generator than about the server."""
    efforts, caveats = measurement.efforts, []
    scheduled = sum(effort.scheduled for effort in efforts) or 1
    advice = "Add --processes, or workers on other machines."
    if (cpu := max(effort.cpu for effort in efforts)) > _BUSY_CPU:
        caveats.append(
            f"The generator was the limit, not the server: it used {cpu:.0%} of a core. {advice}"
        )
    elif any(it.machine_cpu > _FULL_MACHINE and it.cpu > _BUSY_CPU / 2 for it in efforts):
        caveats.append(
            f"The generator was a limit: it used {cpu:.0%} of a core, on a machine with none to "
            "spare. Run it on a machine of its own."
        )
    elif (delayed := sum(effort.delayed for effort in efforts) / scheduled) > _NEGLIGIBLE:
        caveats.append(
            f"The generator was a limit: it was too busy to send {delayed:.0%} of the calls on "
            f"time, and their latencies include that. {advice}"
        )
    if (starved := sum(effort.starved for effort in efforts) / scheduled) > _NEGLIGIBLE:
        caveats.append(
            f"Every user was waiting for an answer when {starved:.0%} of the calls fell due. If "
            "the server can take more calls at once, the generator was the limit: raise --users."
        )
    caveats += [
        f"The signature of {name} has room for only {tally.variety:,} different inputs, so some "
        "were repeated."
        for name, tally in measurement.tallies.items()
        if tally.variety
    ]
    return caveats
