"""Builds the starter models from their cards, with no data set at hand."""

from zoo_store.version import REPORT, Version
from zoo_store.zoo import BaseZoo, Zoo

# Quickest first, so that a first `serve` has something to offer at once.
STARTERS = ("salary", "mnist", "cat-dog-small", "cat-dog", "text-similarity")
_COMPLETE = ".starters-built"


def missing_starters(zoo: BaseZoo) -> list[str]:
    return [name for name in STARTERS if not zoo.versions(name)]


def wants_starters(zoo: Zoo) -> bool:
    """False once the zoo has had them all, so that a starter which the user deleted stays gone."""
    return not (zoo.root / _COMPLETE).exists()


def build_starter(zoo: BaseZoo, name: str) -> Version:
    """Raises `Unavailable` if the starter needs the hub and cannot reach it."""
    # Imported here because the server lists starters, and must not load TensorFlow.
    from zoo_training.export import Export
    from zoo_training.jobs import open_job
    from zoo_training.report import Section, render_report
    from zoo_training.starter_cards import read_card

    card, recipe = read_card(name)
    with zoo.draft() as draft:
        export = Export(open_job(card.job), recipe, draft)
        export.compile(card.precision)
        manifest = export.seal(card.metrics, card.provenance, card.cascade)
        about = Section(
            title="A starter model",
            text="These scores were measured when the starter was trained. For the full report, "
            f"with charts and mistakes, run: zooserve train {card.job} "
            f"--arch {card.architecture} --data PATH",
        )
        (export.extras / REPORT).write_text(render_report(name, manifest, [about]), "utf-8")
        version = zoo.publish(name, draft)
    if isinstance(zoo, Zoo) and not missing_starters(zoo):
        (zoo.root / _COMPLETE).touch()
    return version
