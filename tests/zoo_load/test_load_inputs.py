import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import photos
from zoo_load.inputs.feed import FAVOURITES, Feed
from zoo_load.inputs.files import read_samples
from zoo_load.inputs.marks import SERIAL_BITS, Marker, in_blanks, in_words
from zoo_load.subjects import Subject
from zooserve.errors import InvalidInput
from zooserve.tensors import DTYPES, STRING, Signature, TensorSpec, numpy_dtype

TEXT, NUMBERS = TensorSpec(STRING, (-1,)), TensorSpec("float64", (-1,))
PETS = Subject("pets", Signature({"image": TEXT}, {}), preprocessing="photo", labels=("cat", "dog"))
PAY = Subject("pay", Signature({"Years": NUMBERS}, {"prediction": NUMBERS}), preprocessing="table")
serials = st.integers(0, 2**SERIAL_BITS - 1)


def taking(dtype, shape):
    spec = TensorSpec(dtype, shape)
    return Subject("model", Signature({"x": spec}, {"y": spec}))


def content(inputs):
    return tuple(tuple(it.flat) if it.dtype.hasobject else it.tobytes() for it in inputs.values())


def read(path, subject):
    return read_samples(path, subject, np.random.default_rng(0))


@pytest.mark.parametrize("dtype", [it for it in DTYPES if "complex" not in it])
@pytest.mark.parametrize("shape", [(), (-1, 3), (-1, -1)])
def test_inputs_fit_the_signature_and_differ_while_there_is_room(dtype, shape):
    feed, numbers = Feed(taking(dtype, shape), None, 7, repeat=0), itertools.count(2**32 - 50)
    items = [feed.take(numbers).inputs for _ in range(min(feed.variety, 200))]
    assert len(set(map(content, items))) == len(items)
    assert all(it["x"].dtype == numpy_dtype(dtype) for it in items)
    assert all(TensorSpec(dtype, shape).fits(it["x"].shape) for it in items)


@given(serials, st.integers(0, SERIAL_BITS - 1), st.sampled_from([in_blanks, in_words]))
def test_every_bit_of_a_serial_number_counts(serial, bit, spell):
    tensors = [np.zeros(1), np.ones(5, "float32"), np.ones(40, "uint8"), np.array([b""], object)]
    for tensor in tensors:
        marker = Marker({"x": tensor}, spell)
        assert content(marker.mark(serial)) != content(marker.mark(serial ^ 1 << bit))


@given(serials)
def test_a_mark_hardly_changes_the_meaning(serial):
    def marked(tensor):
        return Marker({"x": tensor}, in_blanks).mark(serial)["x"]

    assert marked(np.array([2005.0])) == pytest.approx(2005, rel=2e-6)
    assert marked(np.zeros(784, "float32")) == pytest.approx(0, abs=1e-4)
    assert marked(np.array([b"College"], object))[0].strip() == b"College"
    ids = np.arange(40)
    assert ((ids - 2 <= marked(ids)) & (marked(ids) <= np.maximum(ids, 1))).all()


def test_workers_repeat_the_same_inputs():
    feeds = [Feed(taking("float32", (-1, 4)), None, 7, repeat=1) for _ in range(2)]
    one, other = ({content(it.take(iter(())).inputs) for _ in range(1000)} for it in feeds)
    assert one == other
    assert len(one) == FAVOURITES


def test_images_are_labelled_by_their_folders_and_other_files_left_out(tmp_path):
    for folder in ("Cats", "dog", "unsorted"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.png").write_bytes(photos.encode(photos.quadrants()))
    (tmp_path / "dog" / "notes.txt").write_text("no image")
    labels = [content(sample.expected) for sample in read(tmp_path, PETS)]
    assert sorted(labels) == [(), ((b"cat",),), ((b"dog",),)]


def test_a_column_named_for_the_output_holds_the_right_answers(tmp_path):
    (tmp_path / "pay.csv").write_text("years;Prediction\n1,5;10\n2;\n")
    samples = {it.inputs["Years"].item(): it.expected for it in read(tmp_path / "pay.csv", PAY)}
    assert samples == {1.5: {"prediction": [10]}, 2: {}}


@pytest.mark.parametrize(
    ("arrays", "complaint"),
    [
        ({"z": np.ones((2, 4), "float32")}, "no array 'x'"),
        ({"x": np.ones((2, 4))}, "is float64"),
        ({"x": np.ones((2, 5), "float32")}, r"\[2, 5\]"),
        ({"x": np.ones((0, 4), "float32")}, "at least one"),
        ({"x": np.ones((2, 4), "float32"), "labels": [1]}, "equally many rows"),
        ({"x": np.ones((2, 4), "float32"), "labels": ["a", "b"]}, "class numbers"),
        ({"x": np.array([None])}, "plain arrays"),
    ],
)
def test_arrays_that_do_not_fit_are_refused(tmp_path, arrays, complaint):
    np.savez(tmp_path / "data.npz", **arrays)
    with pytest.raises(InvalidInput, match=complaint):
        read(tmp_path / "data.npz", taking("float32", (-1, 4)))
