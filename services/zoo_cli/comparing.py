"""`zooserve compare`: finds the models and the photos, runs the comparison, and reports it."""

import functools
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click
import msgspec

from zoo_cli.terminal import print_table
from zoo_load.compare import tables
from zoo_load.compare.experiment import compare
from zoo_load.compare.links import PRESETS, parse_link
from zoo_load.compare.photos import Photo, spread
from zoo_load.compare.plot import write_plot
from zoo_load.compare.results import Comparison
from zoo_load.compare.servers import LOOPBACK
from zoo_load.compare.sides import Running, live_classifier, open_sides
from zoo_runtime.child import call_in_child
from zoo_store.folders import open_zoo
from zoo_store.rollout import live_version
from zoo_store.version import Version
from zoo_store.zoo import BaseZoo, Zoo
from zoo_training import starters
from zoo_training.image_folders import read_test_files
from zooserve import Client
from zooserve.addresses import Address, join_address
from zooserve.errors import FailedPrecondition, NotFound

_say = functools.partial(click.echo, err=True)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The command's options."""

    model: str
    data: Path | None
    links: Sequence[str]
    photos: int
    timed: int
    out: Path
    location: str | None
    no_ray: bool
    cloud_address: Address | None
    edge_address: Address | None
    cloud_model: str | None
    proxy: Address | None
    key: str | None
    as_json: bool


def run_comparison(plan: Plan) -> None:
    links = [parse_link(text) for text in plan.links] or PRESETS
    plan.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="zooserve-") as scratch:
        zoo, spare = open_zoo(plan.location), Zoo(Path(scratch))
        if plan.location:
            zoo.models()  # fails if the zoo is not there, rather than compare the starters
        edge, cloud_model, labels = _edge(plan, zoo, spare)
        photos = _photos(plan.data, labels, plan.photos) if plan.data else None
        cloud = (
            Running(plan.cloud_address, cloud_model)
            if plan.cloud_address
            else _version(cloud_model, zoo, spare)
        )
        _say("Setting up the edge, the cloud and the link between them")
        listen = plan.proxy or (LOOPBACK, 0)
        with open_sides(edge, cloud, listen=listen, key=plan.key, use_ray=not plan.no_ray) as sides:
            comparison = compare(sides, photos, links, plan.timed, _say)
    _report(comparison, plan.out, plan.as_json)


def _edge(plan: Plan, zoo: BaseZoo, spare: Zoo) -> tuple[Version | Running, str, Sequence[str]]:
    """The edge side, the name of its model's counterpart, and its labels."""
    if plan.edge_address:
        with Client(join_address(plan.edge_address), key=plan.key) as client:
            info = live_classifier(client, plan.model)
        return Running(plan.edge_address, plan.model), plan.cloud_model or "cat-dog", info.labels
    version = _version(plan.model, zoo, spare)
    if (manifest := version.manifest()) and manifest.cascade:
        return version, manifest.cascade.cloud_model, manifest.interface.labels
    raise FailedPrecondition(
        f"{plan.model} has no counterpart in the cloud; `zooserve train` names one by --cloud-model"
    )


def _version(model: str, zoo: BaseZoo, spare: Zoo) -> Version:
    """A starter that the zoo lacks is built in the `spare` one, so the user's is only read."""
    if version := live_version(zoo, model):
        return version
    if model not in starters.STARTERS:
        raise NotFound(f"{zoo} has no live version of {model}")
    _say(f"Building {model} for this run; `zooserve init` would keep it")
    call_in_child(starters.__name__, "build_starter", spare, model)
    return spare.version(model, None)


def _photos(data: Path, labels: Sequence[str], most: int) -> list[Photo]:
    files = read_test_files(data, labels)
    return spread([Photo(it.read, labels[it.target]) for it in files], most)


def _report(comparison: Comparison, out: Path, as_json: bool) -> None:
    plot, figures = out / "compare.png", out / "compare.json"
    text = msgspec.json.format(msgspec.json.encode(comparison).decode())
    if as_json:
        click.echo(text)
    else:
        click.echo(f"\n{tables.headline(comparison)}")
        for caveat in tables.caveats(comparison):
            click.echo(caveat)
        for table in (tables.overall_table(comparison), tables.link_table(comparison)):
            click.echo()
            print_table(table)
    figures.write_text(text + "\n", encoding="utf-8")
    write_plot(comparison, plot)
    _say(f"\nWrote {plot} and {figures}")
