import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.photos import COLOURS, write_colour_folders
from zoo_runtime.predictor import Predictor
from zoo_store.version import REPORT
from zoo_store.zoo import Zoo
from zoo_training.calibration import threshold_for
from zoo_training.image_folders import read_folders
from zoo_training.image_reader import ImageReader
from zoo_training.job import Options
from zoo_training.runner import train
from zooserve.errors import InvalidInput


@given(st.lists(st.floats(0, 1, width=32), min_size=1, max_size=200), st.integers(0, 99))
def test_the_threshold_hands_over_as_many_as_it_may_and_no_more(values, percent):
    confidences = np.array(values, np.float32)
    threshold = threshold_for(confidences, percent)
    allowed = len(values) * percent // 100
    assert np.sum(confidences < threshold) <= allowed < np.sum(confidences <= threshold)


@pytest.mark.slow
def test_it_comes_from_the_served_copy_on_validation_data_and_outlasts_retraining(tmp_path):
    photos, zoo = write_colour_folders(tmp_path / "photos", each=20), Zoo(tmp_path / "zoo")
    brisk = {"architecture": "cnn", "epochs": 1}
    options = Options(**brisk, cloud_model="large", cloud_percent=50)
    version = train("cat-dog", zoo, "colours", photos, options)
    validation = read_folders(photos, seed=0).validation
    answers = ImageReader(list(COLOURS)).classify(Predictor.open(version), validation, "validation")
    cascade = version.manifest().cascade
    assert cascade.threshold == threshold_for(answers.probabilities.max(axis=1), 50)
    assert "Sent to the cloud" in (version.extras / REPORT).read_text()
    retrained = train("cat-dog", zoo, "colours", photos, Options(**brisk))
    assert retrained.manifest().cascade.cloud_model == cascade.cloud_model == "large"


@pytest.mark.parametrize(
    ("job", "architecture", "choices", "words"),
    [
        ("salary", "linear", {"cloud_model": "large"}, "is for classifiers"),
        ("cat-dog", "cnn", {"cloud_model": "../large"}, "cannot name a model"),
        ("cat-dog", "cnn", {"cloud_percent": 5}, "needs --cloud-model"),
    ],
)
def test_a_cascade_that_could_not_work_is_refused_before_training(
    tmp_path, job, architecture, choices, words
):
    table = tmp_path / "pay.csv"
    table.write_text("Years,Salary\n" + "".join(f"{it},{it * it + 900}\n" for it in range(30)))
    data = table if job == "salary" else write_colour_folders(tmp_path / "photos", each=3)
    with pytest.raises(InvalidInput, match=words):
        train(
            job, Zoo(tmp_path / "zoo"), "new", data, Options(architecture=architecture, **choices)
        )
