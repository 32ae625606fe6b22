import cv2
import numpy as np
import pytest

from zoo_store.manifest import Manifest
from zoo_training.classification import WORST_MISTAKES, assess_classifier
from zoo_training.report import render_report


def red_picture(row):
    return np.full((300, 600, 3), (255, 0, 0), np.uint8)


def section(assessment, title):
    return next(it for it in assessment.sections if it.title == title)


def test_scores_and_mistakes_of_a_known_case():
    dog = np.array([0.1, 0.6, 0.9, 0.8, 0.7])
    assessment = assess_classifier(
        ["cat", "dog"], np.array([0, 0, 0, 1, 1]), np.c_[1 - dog, dog], picture=red_picture
    )
    assert next(iter(assessment.metrics)) == "accuracy"
    assert assessment.metrics == pytest.approx(
        {"accuracy": 3 / 5, "precision": 3 / 4, "recall": 2 / 3, "f_score": 7 / 12, "auc": 2 / 3}
    )
    worst, next_worst = section(assessment, "Worst mistakes").pictures
    assert worst.caption == "example 2: cat taken for dog (90%)"
    assert next_worst.caption.startswith("example 1")
    thumbnail = cv2.imdecode(np.frombuffer(worst.png, np.uint8), cv2.IMREAD_COLOR_RGB)
    assert (thumbnail.shape, thumbnail[0, 0].tolist()) == ((64, 128, 3), [255, 0, 0])


def test_a_test_part_of_one_class_has_no_auc():
    probabilities = np.array([[0.2, 0.8], [0.9, 0.1]])
    metrics = assess_classifier("ab", np.array([1, 1]), probabilities, picture=red_picture).metrics
    assert metrics == pytest.approx(
        {"accuracy": 0.5, "precision": 1, "recall": 0.5, "f_score": 2 / 3}
    )


@pytest.mark.parametrize("classes", [3, 200])
def test_any_number_of_classes_with_any_names_renders(classes):
    labels = [f"$\\bad{{$ <{index}>" for index in range(classes)]
    probabilities = np.random.default_rng(0).dirichlet(np.ones(classes), 600)
    assessment = assess_classifier(
        labels,
        np.arange(600) % classes,
        probabilities,
        picture=lambda row: np.zeros((28, 28, 1), "u1"),
    )
    assert len(section(assessment, "Scores by class").table) == 1 + classes
    page = render_report("model", Manifest(signatures={}), assessment.sections)
    assert page.count("data:image/png") == 2 + WORST_MISTAKES
