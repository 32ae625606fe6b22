import io
import shutil

import keras
import numpy as np
import pytest
import tensorflow as tf
from click.testing import CliRunner
from PIL import Image

from tests.support import saved_models
from tests.support.saved_models import rows, save, signature
from zoo_cli.commands.import_ import command
from zoo_runtime.declaring import read_labels
from zoo_runtime.discovery import open_servable
from zoo_runtime.predictor import Predictor
from zoo_runtime.runner import Runner
from zoo_store.zoo import Zoo
from zooserve.errors import InvalidInput, ZooserveError
from zooserve.tensors import DEFAULT_SIGNATURE, strings

COLOURS = ("--labels", "red,green,blue")
UNIT = ("--pixel-range", "0,1")


def run_import(path, zoo, *options):
    arguments = [path, "--name", "model", "--zoo", zoo.root, *options]
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def zoo(tmp_path):
    (tmp_path / "zoo").mkdir()
    return Zoo(tmp_path / "zoo")


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    """The softmax of an image's mean colour, imported as the newest of two versions."""
    base = tmp_path_factory.mktemp("base")
    saved_models.random(base / "9")
    serve = signature(
        lambda x: {"y": tf.nn.softmax(tf.reduce_mean(x, (1, 2)))}, x=rows(None, None, 3)
    )
    save(base / "10", serving_default=serve)
    zoo = Zoo(tmp_path_factory.mktemp("zoo"))
    assert "Published model:1" in run_import(base, zoo).output
    return zoo.version("model")


def test_an_import_holds_its_manifest_checks_and_copy(imported):
    servable = open_servable(imported)
    assert servable.extras == imported.extras
    assert (
        imported.extras / servable.manifest.signatures[DEFAULT_SIGNATURE].compiled.file
    ).exists()
    assert (imported.extras / "checks.msgpack").exists()


def test_a_version_that_zooserve_made_keeps_its_manifest(imported, zoo):
    run_import(imported.path, zoo)
    run_import(imported.path / "saved_model.pb", zoo)
    assert [open_servable(it).manifest for it in zoo.versions("model")] == [imported.manifest()] * 2


def test_declared_preprocessing_gives_a_raw_signature(imported, zoo):
    mean, std = np.array([0.1, 0.2, 0.3]), np.array([0.5, 1, 2])
    scaling = ("--pixel-range", "-1,1", "--mean", "0.1,0.2,0.3", "--std", "0.5,1,2")
    run_import(imported.path, zoo, *COLOURS, "--size", "4x6", "--crop", *scaling)
    file = io.BytesIO()
    Image.new("RGB", (20, 10), (51, 255, 0)).save(file, "PNG")

    predictor = Predictor(open_servable(zoo.version("model")))
    outputs = predictor.predict({"image": strings([file.getvalue()])})
    step = predictor.manifest.preprocessing
    assert (step.height, step.width, step.fit) == (4, 6, "crop")
    assert outputs["label"].tolist() == [b"green"]
    expected = tf.nn.softmax((np.array([-0.6, 1, -1]) - mean) / std)
    np.testing.assert_allclose(outputs["probabilities"][0], expected, rtol=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((*COLOURS, *UNIT), "--size"),
        ((*COLOURS, *UNIT, "--size", "0"), "each side"),
        ((*COLOURS, "--size", "8"), "--pixel-range"),
        ((*COLOURS, "--size", "8", "--pixel-range", "1"), "black and white"),
        ((*COLOURS, *UNIT, "--size", "8", "--mean", "1,2"), "each of 3 channels"),
        ((*COLOURS, *UNIT, "--size", "8", "--std", "0"), "positive"),
        (("--labels", "red,green", *UNIT, "--size", "8"), r"\[n,2\]"),
        (("--labels", "red,,blue"), "not empty"),
    ],
)
def test_a_declaration_that_does_not_fit_publishes_nothing(imported, zoo, options, message):
    with pytest.raises(ZooserveError, match=message):
        run_import(imported.path, zoo, *options)
    assert zoo.models() == []


@pytest.mark.parametrize("options", [UNIT, ("--image", "digit"), (*COLOURS, "--size", "big")])
def test_incomplete_options_are_usage_errors(imported, zoo, options):
    assert run_import(imported.path, zoo, *options).exit_code == 2


def test_a_damaged_version_is_refused(imported, zoo, tmp_path):
    damaged = shutil.copytree(imported.path, tmp_path / "damaged")
    (damaged / "variables/variables.index").unlink()
    with pytest.raises(ZooserveError, match="damaged"):
        run_import(damaged, zoo)


def test_anything_else_is_told_what_can_be_imported(zoo, tmp_path):
    (tmp_path / "model.h5").touch()
    with pytest.raises(InvalidInput, match=r"or a \.keras file"):
        run_import(tmp_path / "model.h5", zoo)


def test_labels_as_an_editor_saves_them(tmp_path):
    file = tmp_path / "labels.txt"
    file.write_bytes("\ufefftabby, cat \r\nchâteau\r\n\r\n".encode())
    assert read_labels(file) == ("tabby, cat", "château")


@pytest.mark.slow
def test_logits_are_not_passed_off_as_probabilities(zoo, tmp_path):
    serve = signature(lambda x: {"y": tf.reduce_sum(x, (1, 2))}, x=rows(8, 8, 3))
    save(tmp_path / "logits", serving_default=serve)
    with pytest.raises(InvalidInput, match="softmax"):
        run_import(tmp_path / "logits", zoo, *COLOURS, *UNIT)


@pytest.mark.slow
def test_a_keras_file_keeps_its_answers_and_its_size(zoo, tmp_path):
    layers = keras.layers
    inputs = {"word": keras.Input((), dtype="string"), "x": keras.Input((500,))}
    ids = layers.StringLookup(vocabulary=["a", "b"])(inputs["word"])
    scores = layers.Embedding(3, 500)(ids) + layers.Dropout(0.5)(layers.Dense(500)(inputs["x"]))
    model = keras.Model(inputs, {"scores": scores})
    model.save(tmp_path / "model.keras")
    run_import(tmp_path / "model.keras", zoo)

    version = zoo.version("model")
    feeds = {"word": strings(["b"]), "x": np.ones((1, 500), np.float32)}
    outputs = Runner(open_servable(version)).run(DEFAULT_SIGNATURE, feeds)
    expected = model({name: tf.constant(it) for name, it in feeds.items()})
    np.testing.assert_allclose(outputs["scores"], expected["scores"], atol=1e-5)
    size = sum(file.stat().st_size for file in (version.path / "variables").iterdir())
    assert size < 1.1 * 4 * model.count_params()


@pytest.mark.slow
def test_a_keras_file_with_code_in_it_is_refused(zoo, tmp_path):
    model = keras.Sequential([keras.Input((2,)), keras.layers.Lambda(lambda x: x * 2)])
    model.save(tmp_path / "model.keras")
    with pytest.raises(InvalidInput, match="safe mode"):
        run_import(tmp_path / "model.keras", zoo)
