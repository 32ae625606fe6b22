from pathlib import Path
from typing import Any

import click

from zoo_cli.option_types import COUNT, POSITIVE
from zoo_cli.options import zoo_option
from zoo_cli.terminal import format_number, print_table
from zoo_training.jobs import ARCHITECTURES, CLOUD_PERCENT

_CHOICES = "; ".join(f"{job}: {', '.join(names)}" for job, names in ARCHITECTURES.items())


@click.command("train")
@click.argument("job", type=click.Choice(list(ARCHITECTURES)))
@click.option(
    "--data",
    type=click.Path(exists=True, path_type=Path),
    help="Your file or folder.  [default: download the job's public set]",
)
@click.option("--arch", help=f"The architecture; each job's first is its default. {_CHOICES}.")
@click.option("--name", help="The model's name in the zoo.  [default: the job's]")
@zoo_option
@click.option("--epochs", type=click.IntRange(min=0), help="Passes over the training data.")
@click.option("--batch-size", type=COUNT, help="Examples per step.")
@click.option("--learning-rate", type=POSITIVE, help="The peak rate.")
@click.option("--optimizer", "--optimiser", help="A Keras optimiser, such as adam or sgd.")
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, help="Makes a run repeat.")
@click.option("--target", metavar="COLUMN", help="salary: the column to predict.")
@click.option("--drop", metavar="COLUMN", multiple=True, help="salary: a column to leave out.")
@click.option(
    "--ordered",
    metavar="COLUMN[=LOW,...,HIGH]",
    multiple=True,
    help="salary: a column whose categories have an order.",
)
@click.option(
    "--cloud-model",
    metavar="NAME",
    help="For a classifier: the model that an edge server asks when this one is unsure.",
)
@click.option(
    "--cloud-percent",
    type=click.IntRange(1, 99),
    help=f"How many inputs in 100 are meant for --cloud-model.  [default: {CLOUD_PERCENT}]",
)
@click.option("--save-starter", type=click.Path(file_okay=False, path_type=Path), hidden=True)
def command(
    job: str,
    data: Path | None,
    arch: str | None,
    name: str | None,
    location: str | None,
    save_starter: Path | None,
    **choices: Any,
) -> None:
    """Train a model and publish it as the next version."""
    if job != "salary" and any(choices[flag] for flag in ("target", "drop", "ordered")):
        raise click.UsageError("--target, --drop and --ordered are for the salary job only")

    from zoo_cli.publishing import say_if_it_waits
    from zoo_store.folders import open_zoo
    from zoo_store.version import EXTRAS, REPORT
    from zoo_training.job import Options
    from zoo_training.runner import train

    options = Options(architecture=arch or ARCHITECTURES[job][0], **choices)
    zoo = open_zoo(location)
    version = train(job, zoo, name or job, data, options, save_starter)
    manifest = version.manifest()
    assert manifest is not None
    click.echo(f"Published {version} in {version.location}")
    print_table(
        [
            *((metric, format_number(value)) for metric, value in manifest.metrics.items()),
            ("report", f"{version.location}/{EXTRAS / REPORT}"),
            ("logs", f"tensorboard --logdir {zoo.logs(version.model)}"),
        ]
    )
    say_if_it_waits(zoo, version)
