import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.photos import distance, encode, quadrants
from zoo_runtime.pipelines.image import ImagePipeline, pixels
from zoo_store.steps import PhotoStep
from zooserve.errors import FailedPrecondition, InvalidInput
from zooserve.tensors import Signature, TensorSpec, strings

STEP = PhotoStep(height=16, width=24)
MODEL = Signature(
    {"input_1": TensorSpec("float32", (-1, 16, 24, 3))}, {"dense": TensorSpec("float32", (-1, 2))}
)
sides = st.integers(1, 300)


@given(sides, sides, sides, sides, st.sampled_from([1, 3]), st.sampled_from(["stretch", "crop"]))
def test_any_size_fits_any_step(rows, columns, height, width, channels, fit):
    step = PhotoStep(height=height, width=width, channels=channels, fit=fit)
    result = pixels(encode(np.full((rows, columns, 3), 77, np.uint8), "JPEG"), step)
    assert result.dtype == np.uint8
    assert distance(result, np.full((height, width, channels), 77)) <= 1


def test_stretching_keeps_the_edges_and_cropping_the_centre():
    picture = np.zeros((10, 30, 3), np.uint8)
    picture[:, 10:20] = 255
    stretched = pixels(encode(picture), PhotoStep(height=10, width=10))
    assert stretched[0, [0, 5, 9], 0].tolist() == [0, 255, 0]
    assert pixels(encode(picture), PhotoStep(height=6, width=6, fit="crop")).min() == 255


def test_fine_detail_is_averaged_rather_than_sampled():
    noise = np.random.default_rng(0).integers(0, 256, (700, 900, 3), np.uint8)
    assert pixels(encode(noise, "BMP"), STEP).std() < 5


def test_transparency_shows_white():
    picture = np.array([[(200, 0, 0, 255), (0, 0, 0, 128), (9, 99, 9, 0)]], np.uint8)
    result = pixels(encode(picture), PhotoStep(height=1, width=3))
    assert result[0].tolist() == [[200, 0, 0], [127, 127, 127], [255, 255, 255]]


def test_grey_weighs_red_as_red():
    result = pixels(encode(quadrants()), PhotoStep(height=8, width=12, channels=1))
    assert distance(result[::7, ::11, 0], np.array([[75, 147], [29, 222]])) < 1


def test_the_pipeline_uses_the_models_own_names():
    pipeline = ImagePipeline(STEP, ("cat", "犬"), MODEL)
    files = strings([encode(quadrants()), encode(255 - quadrants())])
    [call], finish = pipeline.prepare({"image": files})
    assert call["input_1"].dtype == np.uint8
    assert distance(call["input_1"], np.stack([quadrants(16, 24), 255 - quadrants(16, 24)])) == 0

    outputs = finish([{"dense": np.array([[0.25, 0.75], [1, 0]])}])
    assert outputs["label"].tolist() == ["犬".encode(), b"cat"]
    assert outputs["probabilities"].tolist() == [[0.25, 0.75], [1, 0]]
    assert str(pipeline.signature.outputs["probabilities"]) == "float32 [n,2]"


def test_a_bad_file_is_named_by_input_and_row():
    pipeline = ImagePipeline(STEP, ("cat", "dog"), MODEL)
    with pytest.raises(InvalidInput, match="input 'image', row 1: not an image"):
        pipeline.prepare({"image": strings([encode(quadrants()), b"hello"])})


def test_labels_must_match_the_models_output():
    with pytest.raises(FailedPrecondition, match=r"\[n,3\], but .* 'dense' float32 \[n,2\]"):
        ImagePipeline(STEP, ("cat", "dog", "fox"), MODEL)


def test_the_eight_real_orientations_give_one_picture(real_data):
    step = PhotoStep(height=224, width=224)
    paths = sorted((real_data / "images").glob("Landscape_*.jpg"))
    first, *others = (pixels(path.read_bytes(), step) for path in paths)
    assert len(others) == 7
    assert max(distance(other, first) for other in others) < 3
