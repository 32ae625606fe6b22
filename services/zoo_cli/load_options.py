"""Turns the options of `zooserve loadtest` into a plan."""

import click
from click.core import ParameterSource

from zoo_cli.option_types import COUNT, PORT, POSITIVE
from zoo_cli.options import option_group
from zoo_load.plan import (
    CLOSED_LOOP_USERS,
    FIRST_SEARCH_RATE,
    FIXED_RATE_USERS,
    MASTER,
    WEB,
    Api,
    Objectives,
    Plan,
)
from zooserve.defaults import GRPC_PORT, HTTP_PORT

placement_options = option_group(
    click.option("--processes", type=COUNT, default=1, help="How many generate the load here."),
    click.option("--master", is_flag=True, help="Leave the calls to workers that join."),
    click.option("--master-host", default=MASTER.host, help="Where the master listens."),
    click.option(
        "--master-port",
        type=click.IntRange(1, 65_535),
        default=MASTER.port,
        help="The master's port.",
    ),
    click.option("--expect-workers", type=COUNT, default=1, help="How many to wait for."),
    click.option("--worker", metavar="HOST", help="Generate load for the master there."),
    click.option("--web", is_flag=True, help="Start and stop runs in Locust's web UI."),
    click.option("--web-host", default=WEB.host, help="Where the web UI listens."),
    click.option("--web-port", type=PORT, default=WEB.port, help="The web UI's port; 0 takes any."),
)
_NEEDS_ONE_OF = {
    "--master-host": {"--master"},
    "--master-port": {"--master", "--worker"},
    "--expect-workers": {"--master"},
    "--web-host": {"--web"},
    "--web-port": {"--web"},
}
_CLASHES = ({"--web", "--search"}, {"--web", "--seconds"}, {"--master", "--processes"})
_FOR_WORKERS = ("--worker", "--master-port", "--api-key", "--tls")


def check_combination(context: click.Context) -> None:
    """Refuse an option that would have no effect."""
    given = {
        parameter.opts[0]
        for parameter in context.command.params
        if context.get_parameter_source(parameter.name or "") is ParameterSource.COMMANDLINE
    }
    for option, others in _NEEDS_ONE_OF.items():
        if option in given and not others & given:
            raise click.UsageError(f"{option} needs {' or '.join(sorted(others))}")
    for clash in _CLASHES:
        if clash <= given:
            raise click.UsageError(f"{' and '.join(sorted(clash))} cannot be used together")
    if "--worker" in given and (extra := [it for it in given if not it.startswith(_FOR_WORKERS)]):
        raise click.UsageError(f"a worker follows its master's plan, so give it no {min(extra)}")


def make_plan(
    address: str,
    *,
    models: tuple[str, ...],
    protocol: str,
    rest_address: str | None,
    api: Api,
    data: tuple[str, ...],
    repeat: float,
    users: int | None,
    rate: float | None,
    search: bool,
    seconds: float,
    **limits: float,
) -> Plan:
    weights = dict(map(_split_weight, models))
    rate = rate or (FIRST_SEARCH_RATE if search else None)
    return Plan(
        address=address,
        rest_address=rest_address or (_usual_rest_address(address) if protocol == "rest" else None),
        api=api,
        models=tuple(weights),
        weights=weights if any("=" in word for word in models) else {},
        data=_data_by_model(data, tuple(weights)),
        users=users or (FIXED_RATE_USERS if rate else CLOSED_LOOP_USERS),
        rate=rate,
        search=search,
        seconds=seconds,
        repeat=repeat,
        objectives=Objectives(**limits),
    )


def _split_weight(word: str) -> tuple[str, float]:
    name, sign, weight = word.partition("=")
    try:
        return name, POSITIVE(weight) if sign else 1.0
    except click.BadParameter:
        raise click.UsageError(f"the weight in {word!r} must be a number above 0") from None


def _usual_rest_address(address: str) -> str:
    """Any other port would be a guess, and load must not go to a stranger."""
    host, _, port = address.rpartition(":")
    if port != str(GRPC_PORT):
        raise click.UsageError("give the server's REST port too, as --rest-address HOST:PORT")
    return f"{host}:{HTTP_PORT}"


def _data_by_model(words: tuple[str, ...], models: tuple[str, ...]) -> dict[str, str]:
    if words and not models:
        raise click.UsageError("name the models that --data is for")
    paths: dict[str, str] = {}
    for word in words:
        name, _, path = word.partition("=")
        given = {name: path} if name in models and path else dict.fromkeys(models, word)
        if twice := paths.keys() & given.keys():
            raise click.UsageError(f"{min(twice)} is given --data twice; use MODEL=PATH for each")
        paths |= given
    return paths
