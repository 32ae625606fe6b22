"""Sends the same photos edge-only, cloud-only and cascaded, and measures each."""

import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from zoo_load.compare.links import Link
from zoo_load.compare.photos import Photo, spread, synthetic_photos
from zoo_load.compare.results import Comparison, Latency, LinkRuns, Mode, Run
from zoo_load.compare.sides import Sides
from zooserve import Image, Reply
from zooserve.errors import (
    DeadlineExceeded,
    FailedPrecondition,
    InvalidInput,
    ResourceExhausted,
    Unavailable,
)
from zooserve.inputs import Classification

# A classifier is unsure of most synthetic pictures, so a set is picked from many, in the
# proportion for which a threshold is chosen by default.
_SYNTHETIC_POOL = 500
_SURE_PER_UNSURE = 9
_RECONNECT_SECONDS = 40
_RETRY_SECONDS = 0.2


def compare(
    sides: Sides,
    photos: Sequence[Photo] | None,
    links: Sequence[Link],
    timed: int,
    say: Callable[[str], None],
) -> Comparison:
    """With no `photos`, synthetic ones are sent. `timed` of them go over each link."""
    given = photos or synthetic_photos(_SYNTHETIC_POOL)
    ranked = _least_sure_first(sides, given)
    unreadable = len(given) - len(ranked)
    _await_cloud(sides, ranked[0])
    if not photos:
        ranked = _lifelike_mix(sides, ranked)
    say(f"Sending {len(ranked):,} photos each way")
    overall = [_run(sides, mode, ranked) for mode in Mode]
    memory = sides.edge.megabytes(), sides.cloud.megabytes()
    # Spread over the ranking, so that a small sample has its due share of unsure photos.
    sample = spread(ranked, timed)
    by_link = []
    # Slowest last: an edge server that has given up on its cloud takes a while to ask again.
    for link in sorted(set(links), key=lambda it: it.slowness):
        say(f"Timing {len(sample):,} of them: {link}")
        sides.proxy.switch_to(link)
        by_link.append(LinkRuns(link=link, runs=[_run(sides, mode, sample) for mode in Mode]))
    return Comparison(
        edge_model=str(sides.edge),
        cloud_model=str(sides.cloud),
        synthetic=not photos,
        unreadable=unreadable,
        overall=overall,
        links=by_link,
        edge_megabytes=memory[0],
        cloud_megabytes=memory[1],
    )


def _run(sides: Sides, mode: Mode, photos: Sequence[Photo]) -> Run:
    sent_before = sides.proxy.sent_bytes
    replies, correct, milliseconds = [], 0, []
    for photo in photos:
        image = _as_new(photo)
        start = time.perf_counter()
        with suppress(Unavailable, DeadlineExceeded):
            reply = _ask(sides, mode, image)
            milliseconds.append(1000 * (time.perf_counter() - start))
            replies.append(reply)
            correct += reply.result.label == photo.label
    return Run(
        mode=mode,
        photos=len(photos),
        answered=len(replies),
        by_cloud=sum(mode is Mode.CLOUD or reply.answered_by == "cloud" for reply in replies),
        unaided=sum(bool(reply.note) for reply in replies),
        accuracy=None if photos[0].label is None else correct / len(photos),
        sent_bytes=sides.proxy.sent_bytes - sent_before,
        latency_ms=_latency(milliseconds) if milliseconds else None,
    )


def _latency(milliseconds: list[float]) -> Latency:
    p50, p95 = np.percentile(milliseconds, (50, 95)).tolist()
    return Latency(p50=p50, mean=float(np.mean(milliseconds)), p95=p95)


def _ask(sides: Sides, mode: Mode, image: Image) -> Reply[Classification]:
    side = sides.cloud if mode is Mode.CLOUD else sides.edge
    # A call that names its version stays on the device.
    version = side.model.version if mode is Mode.EDGE else None
    return side.client.predict(side.model.name, image, version=version)


def _as_new(photo: Photo) -> Image:
    """Decoders ignore what follows an image, so a suffix gets it past every cache."""
    return Image(photo.read() + uuid.uuid4().bytes)


def _least_sure_first(sides: Sides, photos: Sequence[Photo]) -> list[Photo]:
    """Leaves out those that cannot be read. This also warms the edge server up."""
    confidences, faults = {}, []
    for photo in photos:
        try:
            confidences[photo] = _ask(sides, Mode.EDGE, _as_new(photo)).result.confidence
        except (InvalidInput, ResourceExhausted) as error:
            faults.append(error)
    if not confidences:
        raise InvalidInput(f"none of the photos can be read; the first fault is: {faults[0]}")
    return sorted(confidences, key=confidences.__getitem__)


def _await_cloud(sides: Sides, least_sure: Photo) -> None:
    """An edge server that was already running has yet to notice the proxy."""
    deadline = time.monotonic() + _RECONNECT_SECONDS
    sent_before = sides.proxy.sent_bytes
    while (reply := _ask(sides, Mode.CASCADE, _as_new(least_sure))).note:
        if time.monotonic() > deadline:
            raise FailedPrecondition(f"the edge server gets no help: {reply.note}")
        time.sleep(_RETRY_SECONDS)
    is_bypassed = reply.answered_by == "cloud" and sides.proxy.sent_bytes == sent_before
    if is_bypassed or not reply.answered_by:
        raise FailedPrecondition(f"start the edge server with --cloud {sides.proxy.address}")
    if reply.answered_by == "cloud" and reply.model != sides.cloud.model.name:
        raise FailedPrecondition(f"the edge server asks {reply.model}: give that as --cloud-model")


def _lifelike_mix(sides: Sides, ranked: list[Photo]) -> list[Photo]:
    sure = []
    while ranked and _ask(sides, Mode.CASCADE, _as_new(ranked[-1])).answered_by == "edge":
        sure.append(ranked.pop())
    wanted = max(1, round(len(sure) / _SURE_PER_UNSURE)) if sure else len(ranked)
    return spread(ranked, wanted) + sure[::-1]
