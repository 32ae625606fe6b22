"""A comparison as text."""

from zoo_load.compare.results import Comparison, Run

Table = list[tuple[str, ...]]

_UNKNOWN = "-"


def headline(comparison: Comparison) -> str:
    kind = "synthetic photos" if comparison.synthetic else "photos"
    return (
        f"{comparison.edge_model} on the device, {comparison.cloud_model} in the cloud: "
        f"{comparison.overall[0].photos:,} {kind}"
    )


def caveats(comparison: Comparison) -> list[str]:
    said = []
    if comparison.synthetic:
        said.append(
            "The photos are synthetic, and picked so that the device is unsure of about one in "
            "ten.\nFor accuracy, and for the share that your own photos would send, give --data."
        )
    if comparison.unreadable:
        said.append(f"Files left out as unreadable: {comparison.unreadable:,}.")
    return said


def overall_table(comparison: Comparison) -> Table:
    header = ("MODE", "ACCURACY", "KEPT ON DEVICE", "KB SENT PER PHOTO", "DEVICE MB", "CLOUD MB")
    return [header] + [
        (
            run.mode,
            _UNKNOWN if run.accuracy is None else f"{run.accuracy:.2%}",
            f"{(run.answered - run.by_cloud) / run.photos:.1%}",
            f"{run.kilobytes_per_photo:,.1f}",
            *(_UNKNOWN if it is None else f"{it:,.0f}" for it in comparison.megabytes(run.mode)),
        )
        for run in comparison.overall
    ]


def link_table(comparison: Comparison) -> Table:
    header = ("LINK", "MODE", "P50 MS", "MEAN MS", "P95 MS", "KB PER PHOTO", "ANSWERS")
    return [header] + [
        (
            "" if place else str(each.link),
            run.mode,
            *_latencies(run),
            f"{run.kilobytes_per_photo:,.1f}",
            _answers(run),
        )
        for each in comparison.links
        for place, run in enumerate(each.runs)
    ]


def _latencies(run: Run) -> list[str]:
    if (latency := run.latency_ms) is None:
        return [_UNKNOWN] * 3
    return [f"{it:,.1f}" for it in (latency.p50, latency.mean, latency.p95)]


def _answers(run: Run) -> str:
    counts = {
        "edge": run.answered - run.by_cloud - run.unaided,
        "edge though unsure": run.unaided,
        "cloud": run.by_cloud,
        "failed": run.photos - run.answered,
    }
    return ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
