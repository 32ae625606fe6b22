"""Runs a job from the user's data to a published version, and scores stored versions."""

import math
from datetime import UTC, datetime
from pathlib import Path

from zoo_runtime.predictor import Predictor
from zoo_store.manifest import Interface
from zoo_store.rollout import TEST_DATA, interface_changes, live_version
from zoo_store.version import REPORT, Version
from zoo_store.zoo import BaseZoo, check_model_name
from zoo_training.calibration import calibrate
from zoo_training.downloads import obtain
from zoo_training.export import Export
from zoo_training.fingerprint import fingerprint_test_data
from zoo_training.job import Options
from zoo_training.jobs import ARCHITECTURES, CLOUD_PERCENT, open_job
from zoo_training.progress import say
from zoo_training.report import render_report
from zoo_training.starter_cards import write_card
from zooserve.errors import FailedPrecondition, InvalidInput, NotFound


def train(
    job_name: str,
    zoo: BaseZoo,
    name: str,
    data_path: Path | None,
    options: Options,
    starters: Path | None = None,
) -> Version:
    """Publish the next version of `name`; given `starters`, also write it there as a starter."""
    if options.architecture not in ARCHITECTURES[job_name]:
        known = ", ".join(ARCHITECTURES[job_name])
        raise InvalidInput(f"{job_name} has no architecture {options.architecture!r}; try {known}")
    live = live_version(zoo, name)
    job = open_job(job_name)
    data_path = _existing(data_path) if data_path else obtain(job.public_set)
    data = job.read(data_path, options)
    if live:
        _refuse_change(live, job_name, job.interface(data))
    cloud_model = _cloud_model(options, live, job.interface(data))
    started = datetime.now(UTC)
    with zoo.draft() as draft:
        logs = zoo.logs(name) / f"{started:%Y%m%d-%H%M%S}-{draft.name[:4]}"
        trained = job.fit(data, options, logs)
        say("Exporting and compiling")
        export = Export(job, trained.recipe, draft)
        export.compile_best(trained.validate)
        cascade, sections = None, []
        if cloud_model and trained.classify_validation:
            answers = trained.classify_validation(export.predictor())
            cascade, section = calibrate(
                cloud_model, options.cloud_percent or CLOUD_PERCENT, answers
            )
            sections.append(section)
        say("Scoring the copy that will be served")
        assessment = trained.assess(export.predictor())
        provenance = {
            "data": data_path.absolute().name,
            TEST_DATA: fingerprint_test_data(data_path, options),
            "seed": str(options.seed),
            "trained": started.isoformat(timespec="seconds"),
        } | trained.provenance
        manifest = export.seal(_defined(assessment.metrics), provenance, cascade)
        report = render_report(name, manifest, assessment.sections + sections)
        (export.extras / REPORT).write_text(report, encoding="utf-8")
        if starters:
            write_card(starters, name, job_name, trained.recipe, export.precision, manifest)
        return zoo.publish(name, draft)


def evaluate(version: Version, data_path: Path) -> dict[str, float]:
    """The metrics of the copy that is served, on the given data."""
    with version.in_use():
        predictor = Predictor.open(version)
        task = predictor.manifest.task
        if task is None:
            raise FailedPrecondition(f"{version} was not trained by a job, so no job can score it")
        return _defined(open_job(task).evaluate(predictor, _existing(data_path)).metrics)


def _existing(path: Path) -> Path:
    if not path.exists():
        raise NotFound(f"there is no file or folder {path}")
    return path


def _defined(metrics: dict[str, float]) -> dict[str, float]:
    """Tiny test sets leave some metrics undefined, and JSON has no way to say so."""
    return {name: float(value) for name, value in metrics.items() if math.isfinite(value)}


def _cloud_model(options: Options, live: Version | None, interface: Interface) -> str | None:
    """A next version keeps its counterpart, or retraining would end a cascade unnoticed."""
    manifest = live.manifest() if live else None
    kept = manifest.cascade.cloud_model if manifest and manifest.cascade else None
    name = kept if options.cloud_model is None else options.cloud_model
    if name is None:
        if options.cloud_percent:
            raise InvalidInput("--cloud-percent needs --cloud-model")
    elif not interface.labels:
        raise InvalidInput("--cloud-model is for classifiers, which can tell when they are unsure")
    else:
        check_model_name(name)
    return name


def _refuse_change(live: Version, job_name: str, new: Interface) -> None:
    manifest = live.manifest()
    if manifest is None or manifest.task != job_name:
        difference = f"{live} was not made by the {job_name} job"
    elif changes := interface_changes(live, manifest.interface, new):
        difference = "; ".join(changes)
    else:
        return
    raise FailedPrecondition(
        f"this run would break the callers of {live.model} ({difference}). "
        "Give it a name of its own with --name"
    )
