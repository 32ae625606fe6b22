"""What an image file says about itself, read without decoding its pixels."""

import io
import re

from PIL import ExifTags, Image
from PIL.AvifImagePlugin import AvifImageFile
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.TiffImagePlugin import TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile

from zooserve.errors import InvalidInput

FORMATS = "JPEG, PNG, WebP, HEIC, AVIF, GIF, BMP or TIFF"
UPRIGHT = 1
_MOST_BOXES = 16
_LONG_BOX = 1  # as a size, says that the true one follows in 64 bits

# Chosen here rather than by `Image.open`, which would also try formats that run other programs,
# and whose limit on pixels is one setting for the whole process.
_READERS: dict[re.Pattern[bytes], type[ImageFile]] = {
    re.compile(signature, re.DOTALL): reader
    for signature, reader in (
        (rb"\xff\xd8\xff", JpegImageFile),
        (rb"\x89PNG", PngImageFile),
        (rb"RIFF....WEBP", WebPImageFile),
        (rb"GIF8[79]a", GifImageFile),
        (rb"BM.{13}\0\0\0", BmpImageFile),
        (rb"II[*+]\0|MM\0[*+]", TiffImageFile),
        (rb"....ftyp(....){0,8}avi[fs]", AvifImageFile),
    )
}


def read_header(data: bytes) -> ImageFile:
    """Raises `InvalidInput` unless the bytes begin as an image in one of `FORMATS`."""
    if not data:
        raise InvalidInput(f"the file is empty; expected a {FORMATS} image")
    reader = _reader_for(data)
    if reader is None:
        raise InvalidInput(f"not an image; expected the bytes of a {FORMATS} file")
    try:
        return reader(io.BytesIO(data))
    except Exception as error:  # each of Pillow's parsers has its own ways of failing
        raise damaged(reader.format) from error


def orientation(header: ImageFile, data: bytes) -> int:
    """The EXIF orientation, from 1 to 8. As in a browser, damaged metadata counts as none."""
    # A PNG's own `getexif` decodes it whole to look past the pixels: only let it if there is some.
    is_worth_seeking = header.format == "PNG" and b"eXIf" in data
    try:
        exif = header.getexif() if is_worth_seeking else Image.Image.getexif(header)
        found = exif.get(ExifTags.Base.Orientation)
    except Exception:
        return UPRIGHT
    return found if isinstance(found, int) and 1 <= found <= 8 else UPRIGHT


def damaged(format_name: str | None) -> InvalidInput:
    return InvalidInput(f"the {format_name} file is cut short or damaged, or of a rare kind")


def _reader_for(data: bytes) -> type[ImageFile] | None:
    for signature, reader in _READERS.items():
        if signature.match(data):
            return reader
    if data[4:8] != b"ftyp":
        return None

    import pi_heif  # slow to load, and few servers ever see a HEIC

    if not pi_heif.is_supported(data):
        return None
    if _is_cut_short(data):
        raise damaged("HEIF")
    heif_reader: type[ImageFile] = pi_heif.HeifImageFile
    return heif_reader


def _is_cut_short(heif: bytes) -> bool:
    """Whether the box of pixel data runs past the end: libheif would leave lost tiles blank."""
    start = 0
    for _ in range(_MOST_BOXES):
        size = int.from_bytes(heif[start : start + 4])
        if size == _LONG_BOX:
            size = int.from_bytes(heif[start + 8 : start + 16])
        if heif[start + 4 : start + 8] == b"mdat" and start + size > len(heif):
            return True
        start += size
    return False
