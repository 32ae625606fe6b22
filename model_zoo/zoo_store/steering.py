"""Promoting, rolling back and pruning: the changes that people make to a model's routing."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from zoo_store.rollout import standing
from zoo_store.routing import Routing, Trial
from zoo_store.version import Version
from zoo_store.zoo import BaseZoo
from zooserve.errors import FailedPrecondition, InvalidInput

_LABEL = re.compile(r"[A-Za-z][\w.-]{0,62}", re.ASCII)


@dataclass(frozen=True, kw_only=True)
class Promotion:
    """To live, unless `canary`, `shadow` or `label` is given. `pin` makes newer versions wait."""

    canary: float | None = None
    shadow: bool = False
    label: str | None = None
    pin: bool = False
    force: bool = False

    def __post_init__(self) -> None:
        if sum([self.canary is not None, self.shadow, self.label is not None, self.pin]) > 1:
            raise InvalidInput("choose at most one of canary, shadow, label and pin")
        if self.canary is not None and not 0 < self.canary <= 100:
            raise InvalidInput("a canary takes more than 0 and at most 100 percent of the calls")
        if self.label is not None and not _LABEL.fullmatch(self.label):
            raise InvalidInput(
                "a label is a letter, then up to 62 letters, digits, '.', '_' or '-'"
            )


def promote(zoo: BaseZoo, model: str, number: int, promotion: Promotion) -> str:
    """Returns a sentence that says what now holds."""
    version = zoo.version(model, number)
    versions = zoo.versions(model)

    def change(routing: Routing) -> Routing:
        if promotion.force:
            routing = replace(routing, approved=routing.approved | {number})
        if reason := standing(versions, routing).held.get(number):
            raise FailedPrecondition(f"{version} is held: {reason}. To use it anyway, add --force")
        if promotion.label:
            return replace(routing, labels=routing.labels | {promotion.label: number})
        if promotion.shadow or promotion.canary:
            return _start_trial(routing, versions, version, promotion.canary)
        return _make_live(routing, versions, version, promotion.pin)

    trial = zoo.steer(model, change).trial
    if promotion.label:
        return f"The label {promotion.label} now names {version}."
    if trial:
        role = f"answers {trial.percent:g}% of the calls" if trial.percent else "shadows the calls"
        return f"{version} {role}; {model}:{trial.baseline} is live."
    return f"{version} is live" + (", and newer versions wait." if promotion.pin else ".")


def roll_back(zoo: BaseZoo, model: str, broken: Container[int] = ()) -> str:
    """End the trial if there is one, and else go back one version.

    `broken` holds versions that cannot load, and so were never live.
    """
    versions = [it for it in zoo.versions(model) if it.number not in broken]

    def change(routing: Routing) -> Routing:
        if routing.trial:
            return end_trial(routing, routing.trial, "its trial was ended by rollback")
        live = standing(versions, routing).live or 0
        routing = replace(routing, passed_over=routing.passed_over | {live: "it was rolled back"})
        earlier = standing([it for it in versions if it.number < live], routing).live
        if earlier is None:
            raise FailedPrecondition(f"{model} has no earlier version to go back to")
        pinned = routing.pinned is not None
        return _make_live(routing, versions, zoo.version(model, earlier), pinned)

    return f"{model}:{standing(versions, zoo.steer(model, change)).live} is live."


def end_trial(routing: Routing, trial: Trial, reason: str) -> Routing:
    """Changes nothing if someone has already moved on from this trial."""
    if routing.trial != trial:
        return routing
    return replace(routing, trial=None, passed_over=routing.passed_over | {trial.version: reason})


def remove_label(zoo: BaseZoo, model: str, label: str) -> None:
    def change(routing: Routing) -> Routing:
        if label not in routing.labels:
            raise InvalidInput(f"{model} has no label {label!r}")
        return replace(
            routing, labels={key: it for key, it in routing.labels.items() if key != label}
        )

    zoo.steer(model, change)


def prunable(zoo: BaseZoo, model: str, keep: int, broken: Container[int] = ()) -> list[Version]:
    """The versions older than the live one, but for `keep` to roll back to and any in use."""
    versions, routing = zoo.versions(model), zoo.routing(model)
    live, held = standing([it for it in versions if it.number not in broken], routing)
    older = [it for it in versions if it.number < (live or 0)]
    fallbacks = [it for it in older if routing.allows_live(it.number) and it.number not in held]
    kept = {it.number for it in fallbacks[::-1][:keep]} | routing.beside_live
    return [it for it in older if it.number not in kept]


def _make_live(
    routing: Routing, versions: Sequence[Version], chosen: Version, pin: bool
) -> Routing:
    reason = f"version {chosen.number} was promoted in its place"
    newer = {it.number: reason for it in versions if it.number > chosen.number}
    return replace(
        routing,
        trial=None,
        pinned=chosen.number if pin else None,
        passed_over=_without(newer | routing.passed_over, chosen.number),
    )


def _start_trial(
    routing: Routing, versions: Sequence[Version], candidate: Version, percent: float | None
) -> Routing:
    if routing.trial and routing.trial.version != candidate.number:
        routing = end_trial(routing, routing.trial, f"version {candidate.number} took its trial")
    baseline = standing([it for it in versions if it.number != candidate.number], routing).live
    if baseline is None:
        raise FailedPrecondition(f"{candidate} has no other version to be compared with")
    return replace(
        routing,
        trial=Trial(version=candidate.number, baseline=baseline, percent=percent),
        passed_over=_without(routing.passed_over, candidate.number),
    )


def _without(reasons: dict[int, str], number: int) -> dict[int, str]:
    return {other: reason for other, reason in reasons.items() if other != number}
