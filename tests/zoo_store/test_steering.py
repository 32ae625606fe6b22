import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zoo_store.manifest import Interface, Manifest, ServedSignature, Traits
from zoo_store.rollout import TEST_DATA, standing
from zoo_store.routing import ROUTING, Trial
from zoo_store.steering import Promotion, promote, prunable, remove_label, roll_back
from zoo_store.steps import PhotoStep
from zoo_store.version import EXTRAS, MANIFEST
from zoo_store.zoo import Zoo
from zooserve.errors import FailedPrecondition, InvalidInput
from zooserve.tensors import Signature, TensorSpec


def publish(zoo, accuracy=0.99, labels=("cat", "dog"), side=224, tested_on="a", plain=False):
    signature = Signature({"x": TensorSpec("uint8", (-1, side, side, 3))}, {})
    with zoo.draft() as draft:
        (draft / EXTRAS).mkdir(parents=True)
        if not plain:
            Manifest(
                task="cat-dog",
                preprocessing=PhotoStep(height=side, width=side),
                interface=Interface(labels=labels),
                signatures={"s": ServedSignature(signature=signature, traits=Traits())},
                metrics={"accuracy": accuracy},
                provenance={TEST_DATA: tested_on},
            ).write(draft / EXTRAS / MANIFEST)
        return zoo.publish("m", draft).number


def now(zoo):
    return standing(zoo.versions("m"), zoo.routing("m"))


@pytest.fixture
def zoo(tmp_path):
    zoo = Zoo(tmp_path)
    publish(zoo)
    return zoo


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"accuracy": 0.95}, "accuracy is 0.95, against 0.99 for m:1 on the same test data"),
        ({"labels": ("dog", "cat")}, "would break callers (labels: cat, dog in m:1"),
        ({"side": 128}, "signature 's' has other inputs or outputs"),
        ({"plain": True}, "lacks the raw signature"),
    ],
)
def test_a_worse_or_breaking_version_waits_to_be_forced(zoo, change, reason):
    publish(zoo, **change)
    publish(zoo, **change)  # judged against the live version, not against the held one
    assert now(zoo).live == 1
    assert reason in now(zoo).held[3]
    for promotion in (Promotion(), Promotion(canary=5), Promotion(label="beta")):
        with pytest.raises(FailedPrecondition, match="add --force"):
            promote(zoo, "m", 3, promotion)
    assert promote(zoo, "m", 3, Promotion(force=True)) == "m:3 is live."
    assert now(zoo).live == 3


@pytest.mark.parametrize("change", [{"accuracy": 0.985}, {"accuracy": 0.5, "tested_on": "b"}])
def test_noise_or_other_test_data_holds_nothing(zoo, change):
    assert publish(zoo, **change) == now(zoo).live


def test_rolling_back_steps_down_and_the_next_version_goes_live_by_itself(zoo):
    publish(zoo)
    publish(zoo)
    assert [roll_back(zoo, "m") for _ in range(2)] == ["m:2 is live.", "m:1 is live."]
    with pytest.raises(FailedPrecondition, match="no earlier version"):
        roll_back(zoo, "m")
    zoo.remove(zoo.version("m", 3))
    assert publish(zoo) == 4 == now(zoo).live


def test_a_pin_makes_newer_versions_wait_for_their_trial(zoo):
    promote(zoo, "m", 1, Promotion(pin=True))
    publish(zoo)
    assert now(zoo).live == 1
    assert (
        promote(zoo, "m", 2, Promotion(canary=10)) == "m:2 answers 10% of the calls; m:1 is live."
    )
    promote(zoo, "m", 2, Promotion())
    assert (now(zoo).live, zoo.routing("m").trial) == (2, None)


def test_a_trial_of_the_live_version_brings_the_one_before_it_back(zoo):
    with pytest.raises(FailedPrecondition, match="no other version"):
        promote(zoo, "m", 1, Promotion(shadow=True))
    publish(zoo)
    promote(zoo, "m", 2, Promotion(shadow=True))
    assert zoo.routing("m").trial == Trial(version=2, baseline=1)
    assert roll_back(zoo, "m") == "m:1 is live."


def test_pruning_spares_what_is_live_labelled_next_in_line_or_in_use(zoo):
    for _ in range(5):
        publish(zoo)
    promote(zoo, "m", 1, Promotion(label="old"))
    roll_back(zoo, "m")
    assert [it.number for it in prunable(zoo, "m", keep=1)] == [2, 3]
    with zoo.version("m", 2).in_use():
        assert [zoo.remove(it) for it in prunable(zoo, "m", keep=1)] == [False, True]
    remove_label(zoo, "m", "old")
    assert [it.number for it in prunable(zoo, "m", keep=0)] == [1, 2, 4]


@pytest.mark.parametrize(
    "how", [{"canary": 0}, {"canary": float("nan")}, {"label": "7"}, {"shadow": True, "canary": 5}]
)
def test_a_senseless_promotion_is_refused(how):
    with pytest.raises(InvalidInput):
        Promotion(**how)


def test_promotions_at_once_lose_nothing(zoo):
    labels = [f"label{place}" for place in range(30)]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda name: promote(zoo, "m", 1, Promotion(label=name)), labels))
    assert zoo.routing("m").labels.keys() == set(labels)


@pytest.mark.parametrize("step", ["os.fsync", "os.replace"])
def test_a_promotion_killed_halfway_leaves_the_routing_whole_and_unlocked(zoo, step):
    promote(zoo, "m", 1, Promotion(label="before"))
    script = (
        "import os, pathlib, sys\nfrom zoo_store.steering import *\nfrom zoo_store.zoo import Zoo\n"
        f"{step} = lambda *_: os.kill(os.getpid(), 9)\n"
        "promote(Zoo(pathlib.Path(sys.argv[1])), 'm', 1, Promotion(label='lost'))"
    )
    assert subprocess.run([sys.executable, "-c", script, zoo.root], check=False).returncode == -9
    promote(zoo, "m", 1, Promotion(label="after"))
    assert zoo.routing("m").labels == {"before": 1, "after": 1}


def test_damaged_routing_is_never_overwritten(zoo):
    (zoo.root / "m" / ROUTING).write_text("{")
    with pytest.raises(FailedPrecondition, match=r"routing\.json of m is not valid"):
        promote(zoo, "m", 1, Promotion())


PROMOTIONS = [Promotion(), Promotion(pin=True), Promotion(canary=5), Promotion(shadow=True)]


@given(st.lists(st.none() | st.tuples(st.integers(1, 3), st.sampled_from(PROMOTIONS)), max_size=8))
def test_any_steering_leaves_one_version_live_and_another_on_trial(tmp_path_factory, steps):
    zoo = Zoo(tmp_path_factory.mktemp("zoo"))
    for _ in range(3):
        publish(zoo)
    for step in steps:
        with suppress(FailedPrecondition):
            promote(zoo, "m", *step) if step else roll_back(zoo, "m")
            assert not step or (now(zoo).live == step[0]) == (zoo.routing("m").trial is None)
        trial = zoo.routing("m").trial
        assert now(zoo).live is not None
        assert trial is None or trial.baseline == now(zoo).live != trial.version
