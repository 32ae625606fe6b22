"""Runs the Locust users. Importing Locust patches the process, so this is a process's whole job."""

import time
from collections.abc import Iterator
from typing import Any

import locust  # isort: skip  (first, so that gevent patches everything after it)

import gevent
import numpy as np
from grpc.experimental import gevent as grpc_gevent
from locust.env import Environment

from zoo_load.inputs import make_inputs
from zoo_load.plan import Plan
from zoo_load.results import Tally
from zooserve import Client, ZooserveError
from zooserve.errors import NotFound
from zooserve.inputs import Input
from zooserve.tensors import DEFAULT_SIGNATURE
from zooserve.v1 import inference_pb2 as pb

_WARM_UP_SECONDS = 0.5
_LAST_CALL_SECONDS = 30

grpc_gevent.init_gevent()


class ModelUser(locust.User):
    """Calls one model over gRPC, again as soon as it has answered."""

    abstract = True
    model: str
    inputs: Iterator[Input[Any]]

    def on_start(self) -> None:
        self._client = Client(str(self.host))

    def on_stop(self) -> None:
        self._client.close()

    @locust.task
    def predict(self) -> None:
        item, error = next(self.inputs), None
        start = time.perf_counter()
        try:
            self._client.predict(self.model, item)
        except ZooserveError as failure:
            error = failure
        self.environment.events.request.fire(
            request_type="gRPC",
            name=self.model,
            response_time=(time.perf_counter() - start) * 1000,
            response_length=0,
            exception=error,
        )


def run(plan: Plan) -> dict[str, Tally]:
    random = np.random.default_rng()
    models = _choose_models(plan)
    classes = [
        type(
            f"User{place}",
            (ModelUser,),
            {"model": info.name, "inputs": make_inputs(info, random), "fixed_count": plan.users},
        )
        for place, info in enumerate(models)
    ]
    tallies = {info.name: Tally() for info in models}

    def record(name: str, response_time: float, exception: Exception | None, **_: Any) -> None:
        tallies[name].add(response_time, exception)

    environment = Environment(user_classes=classes, host=plan.address)
    runner = environment.create_local_runner()
    runner.start(plan.users * len(models), spawn_rate=plan.users * len(models))
    gevent.sleep(_WARM_UP_SECONDS)
    environment.events.request.add_listener(record)  # type: ignore[no-untyped-call]
    gevent.sleep(plan.seconds)
    # Calls in flight finish, or a stall at the end of the run would go unseen.
    environment.stop_timeout = _LAST_CALL_SECONDS
    runner.quit()
    return tallies


def _choose_models(plan: Plan) -> list[pb.ModelInfo]:
    """Unless it is named, a model whose calls may have side effects is left alone."""
    with Client(plan.address) as client:
        listed = [info for name in plan.models or [""] for info in client.models(name)]
    live = {info.name: info for info in listed if "live" in info.roles}
    if absent := set(plan.models) - live.keys():
        raise NotFound(f"no version of {', '.join(sorted(absent))} is available")
    chosen = [
        info
        for name, info in sorted(live.items())
        if plan.models or info.signatures.get(DEFAULT_SIGNATURE, pb.SignatureInfo()).caching.on
    ]
    if not chosen:
        raise NotFound(f"the server at {plan.address} has no model to test")
    return chosen
