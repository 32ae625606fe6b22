"""A whole load test, from the plan to its report."""

import secrets
from collections.abc import Callable
from contextlib import closing

from zoo_load.choosing import choose_subjects
from zoo_load.inputs.marks import SERIAL_BITS
from zoo_load.plan import Listener, Plan, Workers
from zoo_load.report.figures import Report, Step
from zoo_load.search import highest_rate
from zoo_load.swarm.crew import assembled
from zoo_load.swarm.director import Director
from zoo_load.swarm.messages import Job
from zoo_load.swarm.signals import interruptible
from zoo_load.swarm.transports import GrpcTransport
from zoo_load.swarm.web import serve_ui
from zooserve.connection import Connection


def run(
    plan: Plan,
    connection: Connection,
    *,
    workers: Workers,
    web: Listener | None,
    say: Callable[[str], None],
    publish: Callable[[Report], None],
) -> None:
    """`publish` gets one report or, with the web UI, one for each run."""
    with closing(GrpcTransport(connection)) as transport:
        job = Job(plan, choose_subjects(plan, transport.send), secrets.randbits(SERIAL_BITS))
    if master := workers.master:
        say(f"Waiting for {workers.count} worker(s) at {master.host}:{master.port}")
    with interruptible(), assembled(job, workers, connection) as director:
        if web:
            serve_ui(director, web, say, lambda it: publish(Report(plan, Step(plan, None, it))))
            return
        director.spawn_users()
        say(f"Calling {plan.rest_address or plan.address}: {plan.summary}")
        if plan.search and plan.rate:
            report = _search(director, plan.rate, say)
        else:
            report = Report(plan, Step(plan, plan.rate, director.measure(plan.rate)))
    publish(report)


def _search(director: Director, first: float, say: Callable[[str], None]) -> Report:
    plan, steps = director.job.plan, dict[float, Step]()

    def passes(rate: float) -> bool:
        step = steps[rate] = Step(plan, rate, director.measure(rate))
        say(f"{rate:>9,g} calls/s: {step.misses[0] if step.misses else 'met'}")
        return not step.misses

    best = highest_rate(passes, first)
    return Report(plan, steps[best or min(steps)], list(steps.values()))
