from collections import Counter

import numpy as np
import pytest

from tests.support.photos import tinted_photo
from zoo_runtime.pipelines.image import pixels
from zoo_store.steps import PhotoStep
from zoo_training.image_folders import read_folders, read_test_files
from zoo_training.image_reader import ImageReader
from zooserve.errors import InvalidInput, NotFound

PETS = ("cat", "dog")
STEP = PhotoStep(height=8, width=8)


def fill(root, *folders, each=5):
    for folder in folders:
        (root / folder).mkdir(parents=True, exist_ok=True)
        for index in range(each):
            (root / folder / f"{index}.jpg").touch()
    return root


def tops(root, files):
    return {file.path.relative_to(root).parts[0] for file in files}


def test_plain_folders_are_split_64_16_20_within_each_class(tmp_path):
    data = read_folders(fill(tmp_path, "Zebra", "ant", "bee/queens", each=25), seed=0)
    assert data.labels == ("Zebra", "ant", "bee")
    for part, size in ((data.train, 16), (data.validation, 4), (data.test, 5)):
        assert Counter(file.target for file in part) == dict.fromkeys(range(3), size)
    everything = data.train + data.validation + data.test
    assert len(set(everything)) == 75
    assert all(data.labels[file.target] in file.path.parts for file in everything)
    assert read_folders(tmp_path, seed=0) == data != read_folders(tmp_path, seed=1)


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("train", "test"),
        ("Training", "TESTING"),
        ("training_set/training_set", "test_set/test_set"),
        ("seg_train", "seg_test"),
        ("Train Data", "test1"),
        ("train", "val"),
    ],
)
def test_a_split_that_the_data_brings_is_kept(tmp_path, train, test):
    fill(tmp_path, f"{train}/cats", f"{train}/dogs", f"{test}/Cat", f"{test}/Dog")
    data = read_folders(tmp_path, 0, PETS)
    assert data.labels == PETS
    assert tops(tmp_path, data.train + data.validation) == {train.split("/")[0]}
    assert tops(tmp_path, data.test) == {test.split("/")[0]}
    assert read_test_files(tmp_path, PETS) == data.test


def test_a_validation_folder_is_used_as_such(tmp_path):
    parts = ["train", "valid", "test"]
    fill(tmp_path, "predict_these", *(f"{part}/{pet}" for part in parts for pet in PETS))
    data = read_folders(tmp_path, 0)
    found = [tops(tmp_path, files) for files in (data.train, data.validation, data.test)]
    assert found == [{part} for part in parts]


def test_wrappers_and_hidden_files_are_looked_past(tmp_path):
    fill(tmp_path, "PetImages/Cat", "PetImages/Dog", "__MACOSX/Cat", "PetImages/.cache")
    (tmp_path / "PetImages/empty").mkdir()
    for name in ("readme.txt", "PetImages/Cat/Thumbs.db", "PetImages/Cat/._1.jpg"):
        (tmp_path / name).touch()
    assert read_folders(tmp_path, 0, PETS).labels == PETS
    assert len(read_test_files(tmp_path, PETS)) == 10


def test_an_unlabelled_test_folder_is_left_out(tmp_path):
    data = read_folders(fill(tmp_path, "train/cat", "train/dog", "test1"), 0)
    assert tops(tmp_path, data.test) == {"train"}


@pytest.mark.parametrize("labels", [("car", "train"), ("A", "a"), ("cat", "cats", "dog")])
def test_classes_with_confusing_names_stay_classes(tmp_path, labels):
    fill(tmp_path, *labels)
    if len(list(tmp_path.iterdir())) < len(labels):
        pytest.skip("this file system ignores case")
    assert read_folders(tmp_path, 0, PETS).labels == labels


def test_one_class_is_enough_to_evaluate(tmp_path):
    files = read_test_files(fill(tmp_path, "dog/puppies"), PETS)
    assert [file.target for file in files] == [1] * 5


@pytest.mark.parametrize(
    ("folders", "message"),
    [
        (["."], "no folders"),
        (["cat"], "cat is the only class"),
        (["train", "test"], "not sorted by class"),
        (["test/cat", "val/dog"], "no train folder"),
        (["train/steam", "train/diesel", "car"], "classes or a split"),
        (["train/cat", "train/dog", "test/fox"], "fox is not one of .*: cat, dog"),
    ],
)
def test_other_layouts_are_refused_with_the_cause(tmp_path, folders, message):
    with pytest.raises(InvalidInput, match=message):
        read_folders(fill(tmp_path, *folders), 0)


def test_the_path_must_be_a_folder(tmp_path):
    with pytest.raises(NotFound):
        read_folders(tmp_path / "missing", 0)
    with pytest.raises(InvalidInput, match="is a file"):
        read_folders(fill(tmp_path, ".") / "0.jpg", 0)


def test_unreadable_files_are_skipped_and_counted(tmp_path):
    fill(tmp_path, *PETS, each=1)
    photo = tinted_photo("red", 0)
    (tmp_path / "cat/photo.txt").write_bytes(photo)
    (tmp_path / "dog/cut.jpg").write_bytes(photo[:-200])
    (tmp_path / "dog/link.jpg").symlink_to("nowhere")
    reader = ImageReader(PETS)
    examples = reader.examples(read_test_files(tmp_path, PETS), STEP, "training")

    np.testing.assert_array_equal(examples.inputs, [pixels(photo, STEP)])
    assert isinstance(examples.inputs, np.memmap)
    assert sorted(path.name for path in reader.skipped) == ["0.jpg", "0.jpg", "cut.jpg", "link.jpg"]
    with pytest.raises(InvalidInput, match="class 'dog'"):
        reader.require_every_class(examples)


def test_a_part_with_nothing_readable_is_refused(tmp_path):
    files = read_test_files(fill(tmp_path, *PETS), PETS)
    with pytest.raises(
        InvalidInput, match=r"no test image can be read; .*0\.jpg: the file is empty"
    ):
        ImageReader(PETS).examples(files, STEP, "test")
