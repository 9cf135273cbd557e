"""Opens an image file safely: only in formats that run no other program, and within the limit on pixels."""

import io
import re
import warnings
from importlib.util import find_spec
from typing import TYPE_CHECKING

from postil.errors import LimitExceeded, UnsupportedFormat
from postil.formats.registry import FORMATS
from postil.settings import Settings

if TYPE_CHECKING:
    from PIL.Image import Image

# Not EPS, WMF and the like, for which Pillow would run other programs.
_FORMATS = ("PNG", "JPEG", "TIFF", "GIF", "BMP", "DIB", "WEBP", "JPEG2000", "ICO", "AVIF", "HEIF")


def can_decode(format_name: str) -> bool:
    """HEIC's decoder is an extra, since its wheels hold code under the GPL."""
    return format_name != "heic" or find_spec("pillow_heif") is not None


def opened(file: io.BufferedIOBase) -> "Image":
    """Reads only the header. The caller checks the size."""
    import PIL.Image

    PIL.Image.MAX_IMAGE_PIXELS = None
    PIL.Image.init()
    if re.match(FORMATS["heic"].signature or b"", file.read(64), re.DOTALL):
        _load_heic()
    file.seek(0)
    warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")
    return PIL.Image.open(file, formats=[name for name in _FORMATS if name in PIL.Image.OPEN])  # type: ignore[arg-type]


def _load_heic() -> None:
    if not can_decode("heic"):
        raise UnsupportedFormat(
            "HEIC pictures need the `heic` extra: pip install 'postil[heic]'. Or save the picture as .jpg."
        )
    import pillow_heif

    pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


def check_size(width: int, height: int, settings: Settings) -> None:
    if width * height > settings.max_pixels:
        excess = f"The picture has {width * height:,} pixels"
        raise LimitExceeded.of(excess, "max_pixels", settings.max_pixels, "Scale it down.")
