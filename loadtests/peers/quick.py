"""One server for a few seconds, with the processor time of each process: for tuning."""

import shlex
from contextlib import AbstractContextManager

import click

from peers import contenders
from peers.load.generator import Pace


@click.command()
@click.argument("contender")
@click.argument("calls", nargs=-1, required=True, metavar="WORKLOAD[:grpc|stream|http]...")
@click.option("--options", help="For `zooserve serve`, in place of the contender's own.")
@click.option("--workers", default=1, help="For a peer.")
@click.option("--seconds", default=3.0)
@click.option("--in-flight", default=Pace.in_flight)
@click.option("--rate", type=float, help="Calls a second, in place of a closed loop.")
@click.option("--repeat", is_flag=True, help="Repeat the inputs, for a cache to answer.")
def quick(
    contender: str,
    calls: tuple[str, ...],
    options: str | None,
    workers: int,
    seconds: float,
    in_flight: int,
    rate: float | None,
    repeat: bool,
) -> None:
    """Measure one server, and keep no result."""
    asked = [call.partition(":")[::2] for call in calls]
    pace = Pace(seconds, in_flight=in_flight, rate=rate, stamps=1 if repeat else None)
    start: AbstractContextManager[contenders.Server]
    if contender in contenders.OURS:
        chosen = contenders.OURS[contender] if options is None else shlex.split(options)
        start = contenders.zooserve(*chosen)
    else:
        start = contenders.peer(contender).start({workload: workers for workload, _ in asked})
    with start as server:
        for call, (workload, transport) in zip(calls, asked, strict=True):
            target = server.target(workload, transport or next(iter(server.dialects)))
            found = server.measure(target, pace)
            click.echo(f"{call}: {found}")
            for name, spent in sorted(found.process_us.items(), key=lambda it: -it[1]):
                if spent >= found.server_us / 200:
                    click.echo(f"{spent:>12,.1f} µs  {name}")
