import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.support.digit_pictures import encoded, painted, pen_strokes, photo, placed
from zoo_runtime.images.digits import digit_pixels, normalise
from zoo_store.steps import DigitStep
from zoo_training.jobs.mnist.idx import find_idx
from zooserve.errors import InvalidInput

STEP = DigitStep()
FIVE = pen_strokes(5, np.random.default_rng(0), width=0.06)
PAGE = placed(FIVE, (200, 200), 0.6)


def read(picture, extension=".png"):
    return digit_pixels(encoded(picture, extension), STEP)


def likeness(first, second):
    """Correlation, blurred so that a shift of one pixel in centring costs little."""
    blurred = [cv2.GaussianBlur(image, (0, 0), 1.2).ravel() for image in (first, second)]
    return np.corrcoef(blurred)[0, 1]


def in_alpha(page, colour):
    return np.dstack([np.full((*page.shape, 3), colour), page * 255]).astype(np.uint8)


def ruled(picture, colour, squared=False):
    picture = picture.copy()
    picture[15::40] = np.minimum(picture[15::40], colour)
    if squared:
        picture[:, 15::40] = np.minimum(picture[:, 15::40], colour)
    return picture


def changed(picture, where, value):
    picture = picture.copy()
    picture[where] = value
    return picture


def shaded(picture):
    light = np.linspace(0.45, 1, picture.shape[1]) * np.ones((len(picture), 1))
    light[len(picture) // 2 :] *= 0.7
    grain = np.random.default_rng(0).normal(0, 4, picture.shape)
    return (picture * light[..., None] + grain).clip(0, 255).astype(np.uint8)


def framed(picture, value):
    return np.pad(picture, ((30, 30), (30, 30), (0, 0)), constant_values=value)


SAME_FIVE = {
    "light on dark": lambda: painted(1 - PAGE),
    "yellow ink": lambda: painted(PAGE, ink=(255, 220, 0)),
    "red on green": lambda: painted(PAGE, ink=(200, 0, 0), paper=(0, 200, 0)),
    "faint pencil on grey": lambda: painted(PAGE, ink=(130,) * 3, paper=(165,) * 3),
    "black in alpha": lambda: in_alpha(PAGE, 0),
    "white in alpha": lambda: in_alpha(PAGE, 255),
    "opaque alpha": lambda: np.dstack([painted(PAGE), np.full(PAGE.shape, 255, np.uint8)]),
    "transparent margin": lambda: framed(
        np.dstack([painted(PAGE), np.full(PAGE.shape, 255, np.uint8)]), 0
    ),
    "lined": lambda: ruled(painted(PAGE), (120, 150, 220)),
    "squared in black": lambda: ruled(painted(PAGE), (0, 0, 0), squared=True),
    "shaded": lambda: shaded(painted(PAGE)),
    "shaded chalk": lambda: shaded(painted(PAGE, ink=(240,) * 3, paper=(40, 70, 50))),
    "on a table": lambda: framed(painted(PAGE), 60),
    "specks": lambda: changed(painted(PAGE), np.s_[10:190:170, 5:195:60], 0),
    "broken": lambda: changed(painted(PAGE), np.s_[95:98], 255),
    "filling the frame": lambda: painted(FIVE),
    "small in a corner": lambda: painted(placed(FIVE, (400, 400), 0.1, (0.03, 0.95))),
    "wide": lambda: painted(placed(FIVE, (90, 700), 0.8, (0.5, 0.1))),
    "hairline": lambda: painted(
        placed(pen_strokes(5, np.random.default_rng(0), width=0.004), (900, 900), 0.5)
    ),
}


@pytest.mark.parametrize("name", SAME_FIVE)
def test_a_digit_reads_the_same_however_it_is_pictured(name):
    assert likeness(read(SAME_FIVE[name]()), read(painted(PAGE))) > 0.88


def test_another_digit_does_not_pass_for_the_same():
    three = placed(pen_strokes(3, np.random.default_rng(0), width=0.06), (200, 200), 0.6)
    assert likeness(read(painted(three)), read(painted(PAGE))) < 0.8


def test_a_twelve_megapixel_photo_is_read():
    large = cv2.resize(ruled(painted(PAGE), (150, 170, 220))[25:175], (4000, 3000))
    assert likeness(read(large, ".jpg"), read(painted(PAGE))) > 0.88


@pytest.mark.parametrize("width", [0.02, 0.3])
def test_a_one_that_spans_the_frame_is_not_taken_for_ruling(width):
    one = pen_strokes(1, np.random.default_rng(0), width)
    _, _, columns, rows = cv2.boundingRect(read(painted(placed(one, (120, 120), 1))))
    assert rows == 20
    assert columns < 10


@given(st.integers(0, 9), st.integers(0, 1000), st.floats(0.3, 0.9), st.integers(60, 300))
def test_digits_are_boxed_and_centred_as_in_mnist_and_then_left_alone(digit, seed, share, width):
    random = np.random.default_rng(seed)
    pixels = read(
        painted(placed(pen_strokes(digit, random), (150, width), share, random.random(2)))
    )
    moments = cv2.moments(pixels)
    assert max(cv2.boundingRect(pixels)[2:]) == 20
    assert moments["m10"] / moments["m00"] == pytest.approx(14, abs=0.51)
    assert moments["m01"] / moments["m00"] == pytest.approx(14, abs=0.51)
    assert np.array_equal(read(pixels), pixels)


def test_mnists_own_images_come_through_unchanged(real_data):
    for image in find_idx(real_data / "mnist")["test"].read_images(10_000):
        assert np.array_equal(read(image)[..., 0], image)


WHITE = painted(np.zeros((200, 300)))
BLANKS = {
    "white": lambda: WHITE,
    "black": lambda: np.zeros((28, 28), np.uint8),
    "one pixel": lambda: np.zeros((1, 1), np.uint8),
    "transparent": lambda: np.zeros((200, 200, 4), np.uint8),
    "hidden under alpha": lambda: np.dstack([painted(PAGE), np.zeros(PAGE.shape, np.uint8)]),
    "a speck": lambda: changed(WHITE, np.s_[90:94, 90:94], 0),
    "grain": lambda: np.random.default_rng(0).normal(170, 15, (300, 300)).astype(np.uint8),
    "shaded": lambda: shaded(WHITE),
    "lined": lambda: ruled(WHITE, (120, 150, 220)),
    "squared and shaded": lambda: shaded(ruled(WHITE, (90, 90, 90), squared=True)),
    "on a table": lambda: framed(WHITE, 60),
}


@pytest.mark.parametrize("name", BLANKS)
def test_a_blank_image_is_refused(name):
    with pytest.raises(InvalidInput, match="blank"):
        read(BLANKS[name]())


def test_photos_of_blank_pages_are_refused():
    random = np.random.default_rng(0)
    refused = 0
    for _ in range(40):
        try:
            digit_pixels(photo(None, random, size=(240, 320)), STEP)
        except InvalidInput:
            refused += 1
    assert refused >= 36


@given(
    arrays(np.uint8, st.tuples(st.integers(1, 12), st.integers(1, 12), st.sampled_from([1, 3, 4]))),
    st.sampled_from([1, 3, 40]),
    st.sampled_from([1, 3, 90]),
)
def test_any_picture_is_either_normalised_or_called_blank(cells, height, width):
    try:
        pixels = normalise(cells.repeat(height, axis=0).repeat(width, axis=1), STEP)
    except InvalidInput as error:
        assert "blank" in str(error)
    else:
        assert (pixels.shape, pixels.dtype, pixels.max()) == ((28, 28, 1), np.uint8, 255)
