import click

from zoo_cli.options import zoo_option


@click.command("prune")
@click.argument("models", metavar="[MODEL]...", nargs=-1)
@click.option(
    "--keep",
    type=click.IntRange(min=0),
    default=1,
    show_default=True,
    help="Versions to keep for rolling back to.",
)
@click.option("--dry-run", is_flag=True, help="Only say what would be removed.")
@zoo_option
def command(models: tuple[str, ...], keep: int, dry_run: bool, location: str | None) -> None:
    """Remove versions older than the live one, never one in use."""
    from zoo_runtime.soundness import broken_versions
    from zoo_store.folders import open_zoo
    from zoo_store.steering import prunable

    zoo = open_zoo(location)
    names = [zoo.version(name).model for name in models] or zoo.models()
    versions = [
        version
        for name in names
        for version in prunable(zoo, name, keep, broken_versions(zoo, name))
    ]
    for version in versions:
        if dry_run:
            click.echo(f"Would remove {version}")
        else:
            click.echo(f"Removed {version}" if zoo.remove(version) else f"Kept {version}: in use")
    if not versions:
        click.echo("Nothing to remove.")
