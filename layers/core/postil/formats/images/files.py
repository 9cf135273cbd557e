"""Opens an image file safely: only in formats that run no other program, and within the limit on pixels."""

import io
import warnings
from typing import TYPE_CHECKING

from postil.errors import LimitExceeded
from postil.settings import Settings

if TYPE_CHECKING:
    from PIL.Image import Image

# Not EPS, WMF and the like, for which Pillow would run other programs.
_FORMATS = ("PNG", "JPEG", "TIFF", "GIF", "BMP", "DIB", "WEBP", "JPEG2000", "ICO", "AVIF", "HEIF")


def opened(file: io.BufferedIOBase) -> "Image":
    """Reads only the header. The caller checks the size."""
    import pi_heif
    import PIL.Image

    PIL.Image.MAX_IMAGE_PIXELS = None
    PIL.Image.init()
    if "HEIF" not in PIL.Image.OPEN:
        pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")
    return PIL.Image.open(file, formats=[name for name in _FORMATS if name in PIL.Image.OPEN])  # type: ignore[arg-type]


def check_size(width: int, height: int, settings: Settings) -> None:
    if width * height > settings.max_pixels:
        excess = f"The picture has {width * height:,} pixels"
        raise LimitExceeded.of(excess, "max_pixels", settings.max_pixels, "Scale it down.")
