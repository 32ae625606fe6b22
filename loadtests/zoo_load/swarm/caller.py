"""One call to one model: made, timed, checked and counted."""

import time
from collections.abc import Callable
from typing import NamedTuple

from google.protobuf.message import DecodeError
from locust.env import Environment

from zoo_load.checks import Checker, WrongAnswer, agrees
from zoo_load.dialects import dialect_for
from zoo_load.dialects.base import Answer, Response, Send
from zoo_load.inputs.feed import Feed, Item
from zoo_load.subjects import Subject
from zoo_load.swarm.messages import Job
from zoo_load.swarm.stage import Stage
from zoo_load.tallies import Tally, count
from zooserve.errors import InvalidInput, ZooserveError

# What parsers raise on a reply that is not of the protocol.
_MALFORMED = (InvalidInput, DecodeError, ValueError, LookupError, TypeError, AttributeError)


class Line(NamedTuple):
    """The way to the server, and to Locust's own statistics."""

    send: Send
    environment: Environment


class Caller:
    def __init__(self, job: Job, subject: Subject, line: Line) -> None:
        plan = job.plan
        self.name = subject.name
        self.feed = Feed(subject, plan.data.get(subject.name), job.origin, plan.repeat)
        self._dialect = dialect_for(plan)(subject)
        self._checker = Checker(subject)
        self._send = line.send
        self._announce: Callable[..., None] = line.environment.events.request.fire
        self._protocol = "REST" if plan.rest_address else "gRPC"

    def call(self, stage: Stage, due: float) -> None:
        """Latency counts from when the call was due, if it left later than that."""
        item = self.feed.take(stage.serials[self.name])
        request = self._dialect.write(item.inputs)
        start = min(due, time.perf_counter())
        outcome: Answer | Exception
        try:
            response = self._send(request)
        except ZooserveError as error:
            end, outcome = time.perf_counter(), error
        else:
            end, outcome = time.perf_counter(), self._judge(response, item)
        milliseconds = (end - start) * 1000
        if end >= stage.start:
            _count(stage.tallies[self.name], item, outcome, milliseconds, stage.second_of(end))
        self._announce(
            request_type=self._protocol,
            name=self.name,
            response_time=milliseconds,
            response_length=0,
            exception=outcome if isinstance(outcome, Exception) else None,
        )

    def _judge(self, response: Response, item: Item) -> Answer | WrongAnswer:
        try:
            answer = self._dialect.read(response)
        except _MALFORMED as error:
            return WrongAnswer(f"the reply cannot be read ({error})")
        try:
            self._checker.check(answer, item.favourite)
        except WrongAnswer as error:
            return error
        return answer


def _count(
    tally: Tally, item: Item, outcome: Answer | Exception, milliseconds: float, second: int | None
) -> None:
    tally.repeated += item.favourite is not None
    if isinstance(outcome, Exception):
        tally.wrong += isinstance(outcome, WrongAnswer)
        tally.add_failure(str(outcome), second)
        return
    tally.add_answer(milliseconds, second)
    if outcome.cache:
        count(tally.caches, outcome.cache)
    if outcome.site:
        count(tally.sites, outcome.site)
    if item.expected:
        tally.labelled += 1
        tally.agreed += agrees(outcome.outputs, item.expected)
