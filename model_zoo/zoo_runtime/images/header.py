"""What an image file says about itself, read without decoding its pixels."""

import io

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

# Chosen here rather than by `Image.open`, which would also try formats that run other programs,
# and whose limit on pixels is one setting for the whole process.
_READERS: dict[bytes, type[ImageFile]] = {
    b"\xff\xd8\xff": JpegImageFile,
    b"\x89PNG": PngImageFile,
    b"RIFF": WebPImageFile,
    b"GIF8": GifImageFile,
    b"BM": BmpImageFile,
    b"II": TiffImageFile,
    b"MM": TiffImageFile,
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
    # Pillow decodes a whole PNG to look for EXIF after the pixels: only let it if there is some.
    search = type(header).getexif if header.format == "PNG" and b"eXIf" in data else None
    try:
        found = (search or Image.Image.getexif)(header).get(ExifTags.Base.Orientation)
    except Exception:
        return UPRIGHT
    return found if isinstance(found, int) and 1 <= found <= 8 else UPRIGHT


def damaged(format_name: str | None) -> InvalidInput:
    return InvalidInput(f"the {format_name} file is cut short or damaged")


def _reader_for(data: bytes) -> type[ImageFile] | None:
    for magic, reader in _READERS.items():
        if data.startswith(magic):
            return reader
    if data[4:8] != b"ftyp":
        return None
    brands = data[8 : int.from_bytes(data[:4])]
    if b"avif" in brands or b"avis" in brands:
        return AvifImageFile

    import pi_heif  # slow to load, and few servers ever see a HEIC

    return pi_heif.HeifImageFile if pi_heif.is_supported(data) else None
