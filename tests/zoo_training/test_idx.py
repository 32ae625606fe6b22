import gzip
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.idx_files import idx_bytes, write_idx
from zoo_training.jobs.mnist.idx import IdxPair, find_idx
from zooserve.errors import InvalidInput

IMAGES = np.arange(3 * 4 * 5, dtype=np.uint8).reshape(3, 4, 5)
LABELS = [7, 0, 12]
CONTENT = idx_bytes(IMAGES)


def read(pair):
    labels = pair.read_labels().tolist()
    return np.stack(list(pair.read_images(len(labels)))), labels


def read_content(folder, content):
    pair = IdxPair(folder / "images", folder / "labels")
    pair.images.write_bytes(content)
    pair.labels.write_bytes(idx_bytes(LABELS))
    return read(pair)[0]


@pytest.mark.parametrize("inside", ["", "MNIST/raw"])
@pytest.mark.parametrize(
    "pattern", ["{}-{}-idx{}-ubyte.gz", "{}-{}-idx{}-ubyte", "{}-{}.idx{}-ubyte", "{}_{}.IDX"]
)
def test_the_usual_names_and_places_are_found(tmp_path, inside, pattern):
    write_idx(tmp_path / inside, "train", IMAGES, LABELS, pattern)
    write_idx(tmp_path / inside, "t10k", IMAGES[:1], LABELS[:1], pattern)
    pairs = find_idx(tmp_path)
    images, labels = read(pairs["train"])
    assert np.array_equal(images, IMAGES)
    assert labels == ["7", "0", "12"]
    assert read(pairs["test"])[1] == ["7"]


def test_one_file_stands_for_its_pair(tmp_path):
    write_idx(tmp_path, "train", IMAGES, LABELS)
    write_idx(tmp_path, "t10k", IMAGES, LABELS)
    assert list(find_idx(tmp_path / "t10k-images-idx3-ubyte.gz")) == ["test"]


def test_emnist_is_turned_upright(tmp_path):
    write_idx(tmp_path, "emnist-digits-train", IMAGES.transpose(0, 2, 1), LABELS)
    assert np.array_equal(read(find_idx(tmp_path)["train"])[0], IMAGES)


@pytest.mark.parametrize(("folder", "name"), [("b", "train"), ("a", "other-train")])
def test_two_data_sets_are_not_mixed(tmp_path, folder, name):
    write_idx(tmp_path / "a", "train", IMAGES, LABELS)
    write_idx(tmp_path / folder, name, IMAGES, LABELS)
    with pytest.raises(InvalidInput, match="different data sets"):
        find_idx(tmp_path)


def test_images_need_their_labels(tmp_path):
    (tmp_path / "train-images-idx3-ubyte").write_bytes(CONTENT)
    with pytest.raises(InvalidInput, match="no file of labels"):
        find_idx(tmp_path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"<html>Not found</html>", "not an IDX file of images"),
        (idx_bytes(LABELS), "not an IDX file of images"),
        (idx_bytes(IMAGES[:2]), "has 2 images, but .* has 3 labels"),
        (CONTENT[:-1], "cut short"),
        (CONTENT + b"\0", "holds more than the 3 images"),
        (gzip.compress(CONTENT, mtime=0)[:-8] + bytes(8), "damaged"),
        (CONTENT[:4] + struct.pack(">3I", 3, 2**31, 2**31), "sides of 1 to 4096"),
    ],
)
def test_a_bad_file_is_refused_with_its_fault(tmp_path, content, message):
    with pytest.raises(InvalidInput, match=message):
        read_content(tmp_path, content)


@given(st.data(), st.sampled_from([CONTENT, gzip.compress(CONTENT, mtime=0)]))
def test_a_file_cut_anywhere_is_refused(tmp_path_factory, data, content):
    cut = data.draw(st.integers(0, len(content) - 1))
    with pytest.raises(InvalidInput):
        read_content(tmp_path_factory.mktemp("idx"), content[:cut])
