"""Pictures: their ids, and their bytes in and out."""

import hashlib
import io
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image


def picture_id(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def decode(data: bytes) -> "Image":
    import PIL.Image

    return PIL.Image.open(io.BytesIO(data)).convert("RGB")


def encode(image: "Image", max_bytes: int) -> tuple[bytes, str]:
    """An image file of at most this size, and its media type. Sharp PNG where that fits."""
    image = image.convert("RGB")
    image.thumbnail((2000, 2000))
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=3)
    if buffer.tell() <= max_bytes:
        return buffer.getvalue(), "image/png"
    while True:
        buffer = io.BytesIO()
        image.save(buffer, "JPEG", quality=80)
        if buffer.tell() <= max_bytes:
            return buffer.getvalue(), "image/jpeg"
        image.thumbnail((image.width * 3 // 4 + 1, image.height * 3 // 4 + 1))
