"""Prints what is known about model versions."""

from collections.abc import Sequence

import click

from zoo_cli.terminal import format_number, print_table
from zooserve.v1 import inference_pb2 as pb
from zooserve.v1.tensors import decode_signature


def print_models(models: Sequence[pb.ModelInfo]) -> None:
    """One line per version."""
    if not models:
        click.echo("No models yet: add some with `zooserve init`, `train` or `import`.")
        return
    rows = [("MODEL", "VERSION", "STATE", "ROLE", "ENGINE", "CACHE", "QUALITY")]
    for info in models:
        engines = ", ".join(sorted({it.engine for it in info.signatures.values()}))
        tier_lists = [", ".join(it.cache_tiers) for it in info.signatures.values()]
        tiers = max(tier_lists, key=len, default="")
        quality = "".join(f"{it.name} {format_number(it.value)}" for it in info.metrics[:1])
        remark = info.reason or (_describe_trial(info.trial) if info.HasField("trial") else quality)
        standing = info.name, str(info.version), info.state, ", ".join(info.roles)
        rows.append((*standing, engines, tiers, remark))
    # Only a server with a cache has tiers to show.
    shown = [
        column for column in zip(*rows, strict=True) if column[0] != "CACHE" or any(column[1:])
    ]
    print_table(zip(*shown, strict=True))


def _describe_trial(report: pb.TrialReport) -> str:
    own, live = report.candidate, report.live
    parts = [f"{report.calls:,} calls", f"{report.errors:,} errors"]
    if report.compared or report.shed:
        parts += [
            f"{report.disagreements / max(report.compared, 1):.1%} disagree",
            f"{report.shed:,} shed",
        ]
    parts += [
        f"p50 {own.p50_ms:.2f} ms (live {live.p50_ms:.2f})",
        f"p99 {own.p99_ms:.2f} ms (live {live.p99_ms:.2f})",
    ]
    return ", ".join(parts)


def print_details(info: pb.ModelInfo) -> None:
    """A version's signatures, and which optimisations are on for each and why."""
    standing = ", ".join([info.state, *info.roles])
    click.echo(f"{info.name}:{info.version}  {standing}  {info.reason}".rstrip())
    rows = [(f"  {metric.name}", format_number(metric.value)) for metric in info.metrics]
    if info.HasField("trial"):
        rows.append(("  trial", _describe_trial(info.trial)))
    if info.task:
        rows.insert(0, ("  job", f"{info.task}, {info.architecture}"))
    if info.labels:
        rows.append(("  labels", ", ".join(info.labels[:20]) + ", ..." * (len(info.labels) > 20)))
    for name, described in sorted(info.signatures.items(), reverse=True):
        signature = decode_signature(described)
        rows.append((f"  {name}", f"on {described.engine}"))
        rows += [("    input", f"{key}: {spec}") for key, spec in signature.inputs.items()]
        rows += [("    output", f"{key}: {spec}") for key, spec in signature.outputs.items()]
        for kind in ("compiling", "batching", "caching"):
            choice = getattr(described, kind)
            rows.append((f"    {kind}", f"{'on' if choice.on else 'off'}: {choice.reason}"))
        if described.cache_tiers:
            rows.append(("    tiers", ", ".join(described.cache_tiers)))
    if rows:
        print_table(rows)
