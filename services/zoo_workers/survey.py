"""Reads the desired state and the versions, and has a plan made for each model."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from zoo_store.version import Version
from zoo_workers.desired import Desired
from zoo_workers.planner import Candidate, Plan, State, plan
from zooserve.errors import ZooserveError


class Survey(NamedTuple):
    """A model that could not be read has a trouble in place of a plan."""

    desired: Mapping[str, Desired]
    plans: dict[str, tuple[Plan, dict[int, Version]]]
    troubles: list[str]


def take_survey(
    source: Callable[[], Mapping[str, Desired]],
    states: Mapping[str, Mapping[Candidate, State]],
    refused: Mapping[str, set[Candidate]],
) -> Survey:
    """Blocks. A version in `refused` gets another try if it has since been forced."""
    survey = Survey(source(), {}, [])
    gone = {name: Desired("", list) for name in states.keys() - survey.desired.keys()}
    for name, wish in (gone | dict(survey.desired)).items():
        forgiven = {it for it in refused.get(name, ()) if it.number in wish.routing.approved}
        known = {key: it for key, it in states.get(name, {}).items() if key not in forgiven}
        try:
            survey.plans[name] = _plan_one(wish, known)
        except (OSError, ZooserveError) as error:
            # A folder that has vanished or cannot be read says nothing about what should serve.
            survey.troubles.append(f"{name} stays as it is: {error}")
    return survey


def _plan_one(wish: Desired, states: dict[Candidate, State]) -> tuple[Plan, dict[int, Version]]:
    versions = {version.number: version for version in wish.versions()}

    def identify(number: int) -> Candidate:
        return Candidate(number, hash((versions[number].stamp(), wish.routing.scaling)))

    return plan(versions, identify, wish.policy, states), versions
