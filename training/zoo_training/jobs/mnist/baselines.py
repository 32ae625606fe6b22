"""Classical classifiers on raw pixels, to show what the network is worth."""

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from zoo_training.report import Section
from zoo_training.splits import Examples
from zooserve.tensors import Array

# An SVM's time grows with the square of the number of examples.
MOST_TRAINING_IMAGES = 5000
MOST_TEST_IMAGES = 2000
NEIGHBOURS = 3


def compare_with_baselines(train: Examples, test: Examples, accuracy: float, seed: int) -> Section:
    """`accuracy` is the network's, on the whole test part."""
    rows: list[tuple[str | float, ...]] = [
        ("Model", "Training images", "Test images", "Accuracy"),
        ("This network", len(train.targets), len(test.targets), accuracy),
    ]
    train_pixels, train_targets = _sample(train, MOST_TRAINING_IMAGES, seed)
    test_pixels, test_targets = _sample(test, MOST_TEST_IMAGES, seed)
    neighbours = min(NEIGHBOURS, len(train_targets))
    for name, baseline in (
        ("SVM (RBF kernel)", SVC(C=5)),
        (f"k-NN (k = {neighbours})", KNeighborsClassifier(neighbours, weights="distance")),
    ):
        score = baseline.fit(train_pixels, train_targets).score(test_pixels, test_targets)
        rows.append((name, len(train_targets), len(test_targets), score))
    text = (
        f"The baselines see the same pixels, but a random sample of at most "
        f"{MOST_TRAINING_IMAGES:,} training and {MOST_TEST_IMAGES:,} test images."
    )
    return Section(title="Baselines", text=text, table=rows)


def _sample(examples: Examples, most: int, seed: int) -> tuple[Array, Array]:
    """Flattened, and with one example of each class at least."""
    order = np.random.default_rng(seed).permutation(len(examples.targets))
    _, firsts = np.unique(examples.targets[order], return_index=True)
    rows = np.union1d(order[:most], order[firsts])
    return examples.inputs[rows].reshape(len(rows), -1) / np.float32(255), examples.targets[rows]
