"""Second opinions from the cloud, asked for only when one could be used and come in time."""

import logging
import time
from typing import NamedTuple

from zoo_gateway.cascade.cloud import Cloud, live_version
from zoo_gateway.cascade.link import tensor_request
from zoo_gateway.deadlines import seconds_left
from zoo_runtime.pipelines.image import IMAGE, LABEL, PROBABILITIES
from zooserve.errors import DeadlineExceeded, FailedPrecondition, Unavailable
from zooserve.tensors import RAW_SIGNATURE, Array, strings
from zooserve.v1 import inference_pb2 as pb
from zooserve.v1.tensors import decode_tensors

# Of the time that a caller has left, what is kept for getting the local answer to it.
_KEPT_SHARE = 0.2
_KEPT_SECONDS = 0.02
# After a timeout the cloud is not asked for a while, which doubles until it answers in time.
_SHORTEST_REST_SECONDS = 2.0
_LONGEST_REST_SECONDS = 32.0

logger = logging.getLogger(__name__)


class Opinion(NamedTuple):
    """The columns of `probabilities` are in the order of the labels that were asked about."""

    probabilities: Array
    version: int
    cache: str


class Adviser:
    def __init__(self, cloud: Cloud) -> None:
        self._cloud = cloud
        self._rest_seconds = _SHORTEST_REST_SECONDS
        self._rests_until = 0.0
        self._complaints: set[str] = set()

    async def ask(self, model: str, images: Array, labels: tuple[str, ...]) -> Opinion:
        """Raises a `ZooserveError` that says why there is none, in time to answer without it."""
        seconds = self._patience()
        if seconds <= 0:
            raise DeadlineExceeded("no time was left to ask the cloud")
        if time.monotonic() < self._rests_until:
            raise Unavailable("the cloud has lately been too slow")
        try:
            async with self._cloud.within(seconds):
                opinion = await self._ask(model, images, labels, seconds)
        except DeadlineExceeded:
            # One hurried caller says nothing about what the others can wait for.
            if seconds == self._cloud.timeout_seconds:
                self._rest()
            raise
        self._rest_seconds = _SHORTEST_REST_SECONDS
        return opinion

    def _patience(self) -> float:
        left, longest = seconds_left(), self._cloud.timeout_seconds
        return longest if left is None else min(longest, left * (1 - _KEPT_SHARE) - _KEPT_SECONDS)

    def _rest(self) -> None:
        if (now := time.monotonic()) >= self._rests_until:  # else a call beside this one began it
            self._rests_until = now + self._rest_seconds
            self._rest_seconds = min(2 * self._rest_seconds, _LONGEST_REST_SECONDS)

    async def _ask(
        self, model: str, images: Array, labels: tuple[str, ...], seconds: float
    ) -> Opinion:
        await self._cloud.tried.wait()
        self._cloud.require_presence()
        # Before anything is sent: no photo should leave for an answer that would be of no use.
        self._require_peer(model, live_version(self._cloud.models.get(model, {})), labels)
        request = tensor_request(model, RAW_SIGNATURE, {IMAGE: images})
        response, info = await self._cloud.predict(request, seconds)
        self._require_peer(model, info, labels)
        outputs = decode_tensors(response.tensors.outputs)
        probabilities = outputs[PROBABILITIES]
        # The listing could be of another model that had this name and number.
        if any(strings(info.labels)[probabilities.argmax(axis=1)] != outputs[LABEL]):
            raise Unavailable(f"the cloud's {model}:{info.version} has been replaced")
        column_of = {label: column for column, label in enumerate(info.labels)}
        columns = [column_of[label] for label in labels]
        return Opinion(probabilities[:, columns], info.version, response.cache)

    def _require_peer(self, model: str, info: pb.ModelInfo | None, labels: tuple[str, ...]) -> None:
        if info is None:
            complaint = f"the cloud does not serve {model}"
        elif RAW_SIGNATURE not in info.signatures or sorted(info.labels) != sorted(labels):
            complaint = f"the cloud's {model}:{info.version} does not sort images by these labels"
        else:
            return
        self._cloud.doubt()
        if complaint not in self._complaints:
            self._complaints.add(complaint)
            logger.warning("Unsure answers stay local, as %s", complaint)
        raise FailedPrecondition(complaint)
