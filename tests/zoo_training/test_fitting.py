import keras
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from zoo_training.augmentation import Augmentation
from zoo_training.fitting import OPTIMIZERS, Schedule, fit
from zoo_training.job import Options
from zoo_training.splits import Examples
from zooserve.errors import InvalidInput

IMAGES = np.random.default_rng(0).random((50, 4, 4, 1), np.float32)
BRIGHT = Examples(IMAGES, (IMAGES.mean(axis=(1, 2, 3)) > 0.5).astype(int))
SCHEDULE = Schedule(epochs=6, batch_size=16, learning_rate=0.05)


def new_model():
    layers = [keras.layers.Flatten(), keras.layers.Dropout(0.1), keras.layers.Dense(2, "softmax")]
    return keras.Sequential([keras.Input((4, 4, 1)), *layers])


def run(logs, validation=BRIGHT, schedule=SCHEDULE, seed=0, **options):
    return fit(new_model, BRIGHT, validation, schedule=schedule, seed=seed, logs=logs, **options)


def test_a_seed_decides_the_run_and_tensorboard_sees_it(tmp_path):
    first, again, other = (
        run(tmp_path / str(index), seed=seed, augment=Augmentation(flip=True))
        for index, seed in enumerate([0, 0, 1])
    )
    assert first.history == again.history != other.history
    assert set(EventAccumulator(str(tmp_path / "0/train")).Reload().Tags()["tensors"]) == {
        "augmented",
        "accuracy",
        "loss",
    }
    logged = EventAccumulator(str(tmp_path / "0/validation")).Reload().Tensors("loss")
    assert [event.step for event in logged] == [1, 2, 3, 4, 5, 6]


def test_the_best_epoch_is_kept_when_later_ones_are_worse(tmp_path):
    contrary = Examples(IMAGES, 1 - BRIGHT.targets)
    fitted = run(tmp_path, contrary, Schedule(epochs=20, batch_size=16, learning_rate=0.05))
    losses = [scores["loss"] for scores in fitted.history["validation"]]
    assert fitted.best_epoch == 1 + np.argmin(losses) < 20
    assert fitted.model.test_on_batch(*contrary)[0] == pytest.approx(min(losses), rel=1e-5)
    assert f"epoch {fitted.best_epoch}," in fitted.learning_curves().text


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_every_optimizer_learns(tmp_path, optimizer):
    schedule = SCHEDULE.overridden_by(Options(architecture="", optimizer=optimizer, epochs=12))
    first, *_, last = run(tmp_path, schedule=schedule).history["validation"]
    assert last["loss"] < first["loss"]


def test_divergence_is_reported(tmp_path):
    with pytest.raises(InvalidInput, match=r"diverged .* --learning-rate"):
        run(tmp_path, schedule=Schedule(epochs=3, batch_size=16, learning_rate=1e38))


def test_options_override_only_what_they_name():
    chosen = SCHEDULE.overridden_by(Options(architecture="", batch_size=4))
    assert chosen == Schedule(epochs=6, batch_size=4, learning_rate=0.05)


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"epochs": 0}, "--epochs"),
        ({"batch_size": -1}, "--batch-size"),
        ({"learning_rate": float("nan")}, "--learning-rate"),
        ({"optimizer": "eve"}, "'eve'; choose from adam"),
    ],
)
def test_bad_options_are_refused_by_name(choice, message):
    with pytest.raises(InvalidInput, match=message):
        SCHEDULE.overridden_by(Options(architecture="", **choice))
