"""The job end to end on synthetic handwriting, and the starter on every kind of picture."""

import numpy as np
import pytest

from tests.support import digit_pictures as pictures
from tests.support.idx_files import write_idx
from zoo_runtime.images.digits import digit_pixels
from zoo_runtime.predictor import Predictor
from zoo_store.version import REPORT
from zoo_store.zoo import Zoo
from zoo_training import runner
from zoo_training.job import Options
from zoo_training.jobs import ARCHITECTURES
from zoo_training.jobs.mnist import JOB
from zoo_training.jobs.mnist.data import read_digits
from zoo_training.jobs.mnist.handwriting import vary_handwriting
from zoo_training.jobs.mnist.idx import find_idx
from zoo_training.jobs.mnist.networks import NETWORKS, STEP, folded
from zoo_training.starter_cards import read_card
from zooserve.errors import InvalidInput
from zooserve.tensors import strings

DIGITS = (0, 3, 7)
KINDS = (pictures.scan, pictures.canvas, pictures.close_crop, pictures.photo)


def scans(digits, seed):
    random = np.random.default_rng(seed)
    return [pictures.scan(pictures.pen_strokes(digit, random), random) for digit in digits]


def normalised(files):
    return np.stack([digit_pixels(file, STEP) for file in files])


def write_scans_as_idx(folder, name, digits):
    write_idx(folder, name, normalised(scans(digits, seed=len(name)))[..., 0], digits)


def starter_accuracy(pixels, digits):
    graph = JOB.build(read_card("mnist")[1])
    probabilities = graph.forward(pixels=pixels / np.float32(255))["probabilities"].numpy()
    return np.mean(probabilities.argmax(axis=1) == digits)


@pytest.fixture(scope="module")
def version(tmp_path_factory):
    data = tmp_path_factory.mktemp("digits")
    for digit in DIGITS:
        (data / str(digit)).mkdir()
        for index, file in enumerate(scans([digit] * 20, seed=digit)):
            (data / str(digit) / f"{index}.png").write_bytes(file)
    (data / "3" / "blank.png").write_bytes(pictures.encoded(np.zeros((40, 40), np.uint8)))
    zoo = Zoo(tmp_path_factory.mktemp("zoo"))
    return runner.train("mnist", zoo, "mine", data, Options(architecture="cnn", epochs=30))


def test_a_small_folder_gives_a_model_that_reads_new_pictures(version):
    reply = Predictor.open(version).predict({"image": strings(scans(DIGITS * 3, seed=99))})
    assert reply["label"].tolist() == [b"0", b"3", b"7"] * 3


def test_the_version_is_compiled_and_has_the_stated_signature(version):
    served = version.manifest().signatures["serving_default"]
    assert served.compiled.precision == "float32"
    assert str(served.signature.inputs["pixels"]) == "float32 [n,28,28,1]"
    assert str(served.signature.outputs["probabilities"]) == "float32 [n,3]"


def test_the_report_has_baselines_and_names_what_was_skipped(version):
    report = (version.extras / REPORT).read_text()
    for expected in ("Learning curves", "SVM", "k-NN", "Confusion matrix", "3/blank.png"):
        assert expected in report


def test_a_version_is_scored_on_idx_files_by_label_not_position(version, tmp_path):
    write_scans_as_idx(tmp_path, "t10k", [7, 3] * 4)
    assert runner.evaluate(version, tmp_path)["accuracy"] == 1


def test_a_label_that_the_model_lacks_is_refused(version, tmp_path):
    write_scans_as_idx(tmp_path, "t10k", [7, 5])
    with pytest.raises(InvalidInput, match="label 5, which is not one of the model's classes"):
        runner.evaluate(version, tmp_path)


def test_idx_files_are_split_unless_they_bring_a_test_part(tmp_path):
    def sizes():
        data = read_digits(tmp_path, seed=0)
        return [len(part.targets) for part in (*data.train_and_validation(), data.test())]

    write_scans_as_idx(tmp_path, "train", [1, 2] * 25)
    assert sizes() == [32, 8, 10]
    write_scans_as_idx(tmp_path, "t10k", [1, 2] * 3)
    assert sizes() == [40, 10, 6]


def test_idx_images_are_normalised_as_in_serving_and_blanks_are_skipped(tmp_path):
    page = pictures.placed(pictures.pen_strokes(2, np.random.default_rng(0)), (64, 48), 0.7)
    image = pictures.painted(page)[..., 0]
    write_scans_as_idx(tmp_path, "train", [1, 2] * 3)
    write_idx(tmp_path, "t10k", [np.full_like(image, 255), image], [1, 2])
    test = read_digits(tmp_path, seed=0).test()
    assert np.array_equal(test.inputs, normalised([pictures.encoded(image)]))
    assert test.targets.tolist() == [1]


@pytest.mark.parametrize("architecture", ARCHITECTURES["mnist"])
def test_folding_the_normalisation_changes_no_answer(architecture):
    random = np.random.default_rng(0)
    network = NETWORKS[architecture]
    model = network.trainable(classes=4)
    for weight in model.weights:
        if weight.ndim == 1:
            weight.assign(random.uniform(0.1, 0.5, weight.shape))
    pixels = random.integers(0, 256, (3, 28, 28, 1)).astype(np.float32)
    served = network.graph(folded(model)).forward(pixels=pixels / 255)["probabilities"]
    np.testing.assert_allclose(served, model(pixels), atol=1e-4)


def test_augmentation_is_seeded_and_varies_the_pen():
    images = normalised(scans([8], seed=0)).repeat(50, axis=0)
    varied = vary_handwriting(images, np.random.default_rng(1))
    assert np.array_equal(varied, vary_handwriting(images, np.random.default_rng(1)))
    ink = varied.sum(axis=(1, 2, 3)) / images[0].sum()
    assert ink.min() < 0.7 < 1.3 < ink.max()


@pytest.mark.parametrize("kind", KINDS)
def test_the_starter_reads_pen_strokes(kind):
    random = np.random.default_rng(0)
    digits = np.arange(40) % 10
    files = [kind(pictures.pen_strokes(digit, random), random) for digit in digits]
    assert starter_accuracy(normalised(files), digits) >= 0.95


def test_the_starter_reads_real_scans(real_data):
    paths = sorted((real_data / "digit_scans").glob("*/*.png"))
    digits = [int(path.parent.name) for path in paths]
    assert starter_accuracy(normalised(path.read_bytes() for path in paths), digits) >= 0.97


def test_the_starter_scores_what_its_card_says(real_data):
    pair = find_idx(real_data / "mnist")["test"]
    pixels = np.stack(list(pair.read_images(10_000)))[..., None]
    accuracy = starter_accuracy(pixels, pair.read_labels().astype(int))
    assert accuracy == pytest.approx(read_card("mnist")[0].metrics["accuracy"], abs=2e-4)
    assert accuracy >= 0.993


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "target"), [*zip(KINDS, (0.97, 0.97, 0.97, 0.9), strict=True)])
def test_the_starter_reads_pictures_of_unseen_writers(real_data, kind, target):
    random = np.random.default_rng(0)
    pair = find_idx(real_data / "mnist")["test"]
    images, digits = list(pair.read_images(10_000)), pair.read_labels().astype(int)
    rows = random.choice(len(images), 1000, replace=False)
    pixels, refused = np.zeros((len(rows), 28, 28, 1), np.uint8), np.zeros(len(rows), bool)
    for index, row in enumerate(rows):
        try:
            file = kind(pictures.mnist_strokes(images[row], random), random)
            pixels[index] = digit_pixels(file, STEP)
        except InvalidInput:
            refused[index] = True
    accuracy = starter_accuracy(pixels, np.where(refused, -1, digits[rows]))
    print(f"{kind.__name__}: {accuracy:.1%}")
    assert accuracy >= target


@pytest.mark.slow
def test_the_mlp_reaches_its_target(real_data, tmp_path):
    options = Options(architecture="mlp")
    version = runner.train("mnist", Zoo(tmp_path), "mlp", real_data / "mnist", options)
    assert version.manifest().metrics["accuracy"] >= 0.98
