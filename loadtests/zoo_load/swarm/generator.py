"""The side of a test that makes the calls, in a worker or beside the director."""

from dataclasses import replace

from locust.runners import Runner

from zoo_load.swarm.caller import Caller, Line
from zoo_load.swarm.messages import Begin, End, Hello, Job, Ready, listen, tell
from zoo_load.swarm.stage import Stage
from zoo_load.swarm.transports import GrpcTransport, RestTransport
from zoo_load.swarm.users import Cohort, user_class
from zoo_load.tallies import Measurement
from zooserve.connection import Connection
from zooserve.errors import InvalidInput, ZooserveError


class Generator:
    """Takes the address from its job, and only the key and TLS files from `credentials`."""

    _job: Job
    _stage: Stage

    def __init__(self, runner: Runner, credentials: Connection) -> None:
        self.error = ""
        self._runner = runner
        self._credentials = credentials
        self._callers: dict[str, Caller] = {}
        self._cohorts: list[Cohort] = []
        listen(runner, Job, self._take)
        listen(runner, Begin, self._begin)
        listen(runner, End, self._end, concurrent=True)  # heartbeats go on while it waits
        tell(runner, Hello())

    def _take(self, job: Job, _: str) -> None:
        try:
            self._prepare(job)
        except (ZooserveError, OSError) as error:
            self.error = str(error)
        tell(self._runner, Ready(self.error))

    def _prepare(self, job: Job) -> None:
        plan, environment = job.plan, self._runner.environment
        connection = replace(self._credentials, address=plan.rest_address or plan.address)
        transport = RestTransport(connection) if plan.rest_address else GrpcTransport(connection)
        line = Line(transport.send, environment)
        self._job = job
        self._callers = {subject.name: Caller(job, subject, line) for subject in job.subjects}
        has_labels = any(caller.feed.has_labels for caller in self._callers.values())
        if plan.objectives.accuracy is not None and not has_labels:
            raise InvalidInput("--accuracy needs --data that holds the right answers")
        self._cohorts = [
            Cohort({self._callers[model]: weight for model, weight in weights.items()})
            for weights in job.cohorts.values()
        ]
        environment.user_classes = list(map(user_class, job.cohorts, self._cohorts))

    def _begin(self, begin: Begin, _: str) -> None:
        self._stage = Stage(begin, self._callers)
        for cohort in self._cohorts:
            cohort.begin(self._stage, begin.rate and begin.rate / self._job.plan.users)

    def _end(self, _end: End, _: str) -> None:
        stage = self._stage
        for cohort in self._cohorts:
            cohort.pause()
        stage.finish()
        for cohort in self._cohorts:
            cohort.count_unsent(stage)
        reached = {name: next(serials) for name, serials in stage.serials.items()}
        for name, caller in self._callers.items():
            if reached[name] - self._job.origin > caller.feed.variety:
                stage.tallies[name].variety = caller.feed.variety
        next_serial = max(reached.values())
        tell(self._runner, Measurement(stage.seconds, stage.tallies, [stage.effort], next_serial))
