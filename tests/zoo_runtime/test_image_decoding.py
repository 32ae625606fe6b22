import contextlib
import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageOps

from tests.support.photos import distance, encode, quadrants
from zoo_runtime.images.decode import decode
from zooserve.errors import InvalidInput

FORMATS = ["JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF"]
LOSSY = 8
# How a camera stores an upright picture under each EXIF orientation.
STORED = {
    1: lambda image: image,
    2: np.fliplr,
    3: lambda image: np.rot90(image, 2),
    4: np.flipud,
    5: lambda image: image.swapaxes(0, 1),
    6: np.rot90,
    7: lambda image: np.rot90(image, 2).swapaxes(0, 1),
    8: lambda image: np.rot90(image, -1),
}


def png_chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def jpeg_claiming(height, width, **options):
    data = encode(quadrants(), "JPEG", **options)
    return data.replace(struct.pack(">BHH", 8, 64, 96), struct.pack(">BHH", 8, height, width), 1)


@pytest.mark.parametrize("file_format", FORMATS)
def test_every_format_gives_rgb(file_format):
    image = decode(encode(quadrants(), file_format))
    assert image.dtype == np.uint8
    assert distance(image, quadrants()) < LOSSY


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize(
    ("file_format", "alpha"),
    [("JPEG", False)]
    + [(name, alpha) for name in ("PNG", "WEBP", "AVIF", "TIFF") for alpha in (False, True)],
)
def test_every_orientation_comes_out_upright(file_format, alpha, orientation):
    upright = quadrants(alpha=alpha)
    data = encode(STORED[orientation](upright), file_format, orientation)
    assert distance(decode(data), upright) < LOSSY


@pytest.mark.parametrize("orientation", STORED)
def test_a_tiff_in_many_strips_comes_out_upright(orientation):
    stored = STORED[orientation](quadrants())
    data = encode(stored, "TIFF", orientation, compression="tiff_lzw", strip_size=2000)
    assert distance(decode(data), quadrants()) == 0


def test_png_orientation_may_follow_the_pixels():
    exif = Image.open(io.BytesIO(encode(quadrants(), "PNG", 6))).info["exif"][6:]
    plain = encode(STORED[6](quadrants()))
    assert distance(decode(plain[:-12] + png_chunk(b"eXIf", exif) + plain[-12:]), quadrants()) == 0


@pytest.mark.parametrize("exif", [b"Exif\0\0junk", b"Exif\0\0MM\0*\0\0\0\x08\xff\xff"])
@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_damaged_metadata_does_not_spoil_a_photo(exif):
    assert distance(decode(encode(quadrants(), "JPEG", exif=exif)), quadrants()) < LOSSY


@pytest.mark.parametrize(
    ("file_format", "mode"),
    [("JPEG", mode) for mode in ("L", "CMYK")]
    + [("PNG", mode) for mode in ("1", "L", "LA", "P")]
    + [("TIFF", mode) for mode in ("1", "L", "LA", "P", "CMYK", "YCbCr")]
    + [("BMP", mode) for mode in ("1", "L", "P")]
    + [("AVIF", "L"), ("GIF", "L")],
)
def test_other_colour_modes_are_converted(file_format, mode):
    image = Image.fromarray(quadrants(alpha=mode == "LA")).convert(mode)
    expected = np.asarray(image.convert("RGBA" if mode == "LA" else "RGB"))
    options = {"compression": "tiff_lzw"} if file_format == "TIFF" else {}
    assert distance(decode(encode(image, file_format, **options)), expected) < LOSSY


@pytest.mark.parametrize(
    ("file_format", "mode"), [("PNG", "L"), ("PNG", "P"), ("PNG", "RGB"), ("GIF", "P")]
)
def test_a_transparent_colour_becomes_alpha(file_format, mode):
    image = Image.fromarray(quadrants()).convert(mode, dither=Image.Dither.NONE)
    alpha = decode(encode(image, file_format, transparency=image.getpixel((0, 0))))[..., 3]
    assert (alpha[0, 0], alpha[-1, -1]) == (0, 255)


@pytest.mark.parametrize("extension", [".png", ".tif"])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_sixteen_bits_are_scaled_not_clipped(extension, channels):
    picture = quadrants(alpha=True)[..., :channels]
    stored = picture[..., [2, 1, 0, 3][:channels]] if channels > 1 else picture
    data = cv2.imencode(extension, stored.astype(np.uint16) * 257)[1].tobytes()
    assert distance(decode(data), picture.repeat(3, 2) if channels == 1 else picture) < 1


@pytest.mark.parametrize("alpha", [False, True])
def test_ten_bit_avif_is_scaled(alpha):
    picture = quadrants(alpha=alpha)
    stored = picture[..., [2, 1, 0, 3][: 3 + alpha]].astype(np.uint16) * 4
    data = cv2.imencode(".avif", stored, [cv2.IMWRITE_AVIF_DEPTH, 10])[1].tobytes()
    assert distance(decode(data), picture) < LOSSY


@pytest.mark.parametrize("file_format", ["GIF", "PNG", "WEBP", "AVIF", "TIFF"])
def test_the_first_of_several_frames_is_read(file_format):
    later = [Image.fromarray(255 - quadrants())]
    data = encode(quadrants(), file_format, save_all=True, append_images=later)
    assert distance(decode(data)[..., :3], quadrants()) < LOSSY


@given(arrays(np.uint8, st.tuples(st.integers(1, 9), st.integers(1, 9), st.integers(3, 4))))
def test_lossless_files_come_back_exactly(image):
    for file_format in ("PNG", "TIFF"):
        np.testing.assert_array_equal(decode(encode(image, file_format)), image)


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize(
    ("at_least", "shape"),
    [
        (None, (400, 800)),
        ((500, 500), (400, 800)),
        ((200, 100), (200, 400)),
        ((100, 200), (100, 200)),
        ((10, 10), (50, 100)),
    ],
)
def test_a_large_jpeg_is_reduced_no_further_than_asked(orientation, at_least, shape):
    data = encode(STORED[orientation](quadrants(400, 800)), "JPEG", orientation)
    assert distance(decode(data, at_least), quadrants(*shape)) < LOSSY


def test_a_200_megapixel_jpeg_is_read_at_reduced_size():
    data = encode(Image.new("L", (16320, 12240), 90), "JPEG")
    assert distance(decode(data, (224, 224)), np.full((1530, 2040, 3), 90)) < 1
    with pytest.raises(InvalidInput, match="limit of 70 megapixels"):
        decode(data)


@pytest.mark.parametrize(
    "data",
    [
        jpeg_claiming(20_000, 20_000),
        jpeg_claiming(10_000, 10_000, progressive=True),
        b"\x89PNG\r\n\x1a\n"
        + png_chunk(b"IHDR", struct.pack(">IIBBBBB", 10_000, 10_000, 8, 2, 0, 0, 0))
        + png_chunk(b"IDAT", b""),
    ],
    ids=["jpeg", "progressive jpeg", "png"],
)
def test_too_many_pixels_are_refused_from_the_header(data):
    with pytest.raises(InvalidInput, match=r"\d0000x\d0000 pixels, over the limit"):
        decode(data, (224, 224))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"<html>Not found</html>", "not an image; expected .* JPEG"),
        (b"BMW,Audi\n1,2\n", "not an image"),
        (b"RIFF\0\0\0\0WAVEfmt ", "not an image"),
        (b"\0\0\0\x14ftypisom\0\0\0\0mp41", "not an image"),
        (encode(quadrants(), "EPS"), "not an image"),
        (encode(quadrants(), "PPM"), "not an image"),
        (encode(np.ones((4, 4), np.float32), "TIFF"), "8 or 16 bits"),
    ],
    ids=["empty", "html", "csv", "sound", "video", "eps", "ppm", "float tiff"],
)
def test_other_files_are_refused_with_the_cause(data, message):
    with pytest.raises(InvalidInput, match=message):
        decode(data)


@pytest.mark.parametrize("file_format", FORMATS)
@pytest.mark.filterwarnings("ignore:Corrupt EXIF", "ignore:Truncated File Read")
def test_a_file_cut_short_is_refused(file_format):
    noise = np.random.default_rng(0).integers(0, 256, (48, 48, 3), np.uint8)
    data = encode(noise, file_format)
    for length in range(20, len(data) - 20, len(data) // 40):
        with pytest.raises(InvalidInput, match="cut short"):
            decode(data[:length])


@pytest.mark.parametrize("file_format", FORMATS)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_damaged_file_gives_a_picture_or_a_refusal(file_format):
    whole = encode(quadrants(16, 16, alpha=file_format != "JPEG"), file_format, 6)

    @given(
        st.dictionaries(st.integers(0, min(len(whole), 400) - 1), st.integers(0, 255), max_size=3)
    )
    def check(changes):
        data = bytes(changes.get(index, byte) for index, byte in enumerate(whole))
        with contextlib.suppress(InvalidInput):
            image = decode(data)
            assert (image.dtype, image.ndim) == (np.uint8, 3)
            assert image.shape[2] in (3, 4)

    check()


def test_real_files_match_an_independent_decoder(real_data):
    paths = [it for it in (real_data / "images").iterdir() if it.suffix not in (".txt", ".heic")]
    assert paths
    for path in paths:
        with Image.open(path) as file:
            reference = ImageOps.exif_transpose(file)
        if reference.mode == "I;16":
            reference = Image.fromarray((np.asarray(reference) >> 8).astype(np.uint8))
        expected = reference.convert("RGBA" if reference.has_transparency_data else "RGB")
        assert distance(decode(path.read_bytes()), np.asarray(expected)) < 1, path.name


def test_real_heic_photos_are_upright(real_data):
    data = (real_data / "images" / "arrow.heic").read_bytes()
    assert decode(data).shape == (4032, 3024, 3)
    with pytest.raises(InvalidInput, match="cut short"):
        decode(data[: len(data) // 2])
