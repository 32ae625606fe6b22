import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from zoo_training.augmentation import Augmentation

batches = arrays(np.uint8, st.tuples(*[st.integers(1, 6)] * 3, st.sampled_from([1, 3])))


@given(batches)
def test_nothing_asked_changes_nothing(images):
    np.testing.assert_array_equal(Augmentation()(images, np.random.default_rng(0)), images)


def test_about_half_are_flipped_left_to_right():
    image = np.arange(12, dtype=np.uint8).reshape(3, 4, 1)
    changed = Augmentation(flip=True)(np.stack([image] * 100), np.random.default_rng(0))
    flipped = sum(np.array_equal(it, image[:, ::-1]) for it in changed)
    assert 30 < flipped < 70
    assert sum(np.array_equal(it, image) for it in changed) == 100 - flipped


@pytest.mark.parametrize(
    ("augmentation", "down", "across"),
    [
        (Augmentation(shift=0.1), 10, 10),
        (Augmentation(zoom=0.2), 6, 0),
        (Augmentation(shear=30), 4, 15),
        (Augmentation(rotation=90), 30, 30),
    ],
)
def test_a_dot_moves_as_far_as_allowed(augmentation, down, across):
    images = np.zeros((200, 101, 101, 1), np.float32)
    images[:, 20, 50] = 1
    changed = augmentation(images, np.random.default_rng(0)).reshape(200, -1)
    rows, columns = np.unravel_index(changed.argmax(axis=1), (101, 101))
    assert np.abs(rows - 20).max() == pytest.approx(down, abs=1)
    assert np.abs(columns - 50).max() == pytest.approx(across, abs=1)


@pytest.mark.parametrize(("mirror_edges", "darkest"), [(True, 200), (False, 0)])
def test_what_comes_into_view(mirror_edges, darkest):
    augmentation = Augmentation(shift=0.3, mirror_edges=mirror_edges)
    images = np.full((9, 20, 20, 3), 200, np.uint8)
    assert augmentation(images, np.random.default_rng(0)).min() == darkest
