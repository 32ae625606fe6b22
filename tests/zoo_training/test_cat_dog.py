import shutil

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from safetensors.numpy import load_file

from tests.support.photos import COLOURS, tinted_photo, write_colour_folders
from zoo_runtime.pipelines.image import pixels
from zoo_runtime.predictor import Predictor
from zoo_store.version import REPORT
from zoo_store.zoo import Zoo
from zoo_training.hub import fetch
from zoo_training.job import Options
from zoo_training.jobs.cat_dog import ARCHITECTURES, JOB
from zoo_training.jobs.cat_dog.mobilenet import LARGE, SMALL, MobileNet
from zoo_training.runner import evaluate, train
from zoo_training.starters import build_starter
from zooserve.errors import FailedPrecondition
from zooserve.tensors import strings

IMAGENET_PUG = 254


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    root = write_colour_folders(tmp_path_factory.mktemp("photos"), each=10)
    (root / "red" / "notes.jpg").write_text("not a photo")
    return root


@pytest.fixture(scope="module")
def zoo(tmp_path_factory):
    return Zoo(tmp_path_factory.mktemp("zoo"))


@pytest.fixture(scope="module")
def version(zoo, photos):
    return train("cat-dog", zoo, "colours", photos, Options(architecture="mobilenet-small"))


def test_the_users_own_classes_are_learnt_and_served(version):
    predictor = Predictor.open(version)
    files = strings(tinted_photo(colour, seed=99) for colour in COLOURS)
    together = predictor.predict({"image": files})
    assert together["label"].tolist() == [colour.encode() for colour in COLOURS]
    alone = predictor.predict({"image": files[2:]})
    np.testing.assert_array_equal(alone["probabilities"], together["probabilities"][2:])
    served = predictor.manifest.signatures["serving_default"].signature
    assert str(served.inputs["pixels"]) == "uint8 [n,224,224,3]"


def test_the_report_is_complete(version):
    report = (version.extras / REPORT).read_text()
    for part in ("Learning curves", "Confusion", "ROC", "F-score", "mistakes", "red/notes.jpg"):
        assert part in report


def test_the_compiled_copy_is_fused_and_in_one_xnnpack_partition(version):
    copy = version.manifest().signatures["serving_default"].compiled
    interpreter = Interpreter(model_path=str(version.extras / copy.file))
    interpreter.allocate_tensors()
    operations = [it["op_name"] for it in interpreter._get_ops_details()]
    assert {"HARD_SWISH", "DEPTHWISE_CONV_2D"} <= set(operations)
    assert operations.count("DELEGATE") == 1


def test_evaluation_matches_folders_to_labels_by_name(version, photos, tmp_path):
    shutil.copytree(photos / "red", tmp_path / "RED")
    shutil.copytree(photos / "blue", tmp_path / "green")
    assert evaluate(version, tmp_path)["accuracy"] == 0.5


def test_other_classes_need_another_name(version, zoo, photos, tmp_path):
    shutil.copytree(photos, tmp_path / "two", ignore=shutil.ignore_patterns("green"))
    with pytest.raises(FailedPrecondition, match="--name"):
        train("cat-dog", zoo, version.model, tmp_path, Options(architecture="cnn"))


def test_the_cnn_is_rebuilt_from_its_recipe(photos, tmp_path):
    options = Options(architecture="cnn", epochs=12, batch_size=6)
    recipe = JOB.fit(JOB.read(photos, options), options, tmp_path).recipe
    kernels = [weight.shape[-1] for weight in recipe.weights.values() if weight.ndim > 1]
    assert kernels == [32, 32, 64, 128, 3]
    batch = np.stack([pixels(tinted_photo(colour, 99), recipe.preprocessing) for colour in COLOURS])
    assert batch.shape == (3, 128, 128, 3)
    probabilities = JOB.build(recipe).forward(pixels=batch)["probabilities"]
    assert np.argmax(probabilities, axis=1).tolist() == [0, 1, 2]


@pytest.mark.slow
@pytest.mark.parametrize("variant", [LARGE, SMALL])
def test_the_backbones_still_know_imagenet(real_data, variant):
    photo = pixels((real_data / "images/pug.heic").read_bytes(), ARCHITECTURES["mobilenet"].step)
    weights = load_file(fetch(variant.repository, "model.safetensors"))
    features = MobileNet(variant)(photo[np.newaxis]).numpy()
    logits = features @ weights["classifier.weight"].T + weights["classifier.bias"]
    assert IMAGENET_PUG in np.argsort(logits[0])[-3:]


@pytest.mark.slow
def test_the_starter_scores_what_its_card_says(real_data, tmp_path):
    starter = build_starter(Zoo(tmp_path), "cat-dog")
    accuracy = evaluate(starter, real_data / "cats_dogs")["accuracy"]
    assert accuracy >= 0.99
    assert accuracy == pytest.approx(starter.manifest().metrics["accuracy"], abs=0.002)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "target"),
    [
        (Options(architecture="mobilenet"), 0.99),
        (Options(architecture="mobilenet-small"), 0.97),
        (Options(architecture="cnn", epochs=20), 0.78),
    ],
    ids=["mobilenet", "mobilenet-small", "cnn"],
)
def test_quality_on_real_photos(real_data, tmp_path, options, target):
    trained = train("cat-dog", Zoo(tmp_path), "pets", real_data / "cats_dogs", options)
    assert trained.manifest().metrics["accuracy"] >= target
