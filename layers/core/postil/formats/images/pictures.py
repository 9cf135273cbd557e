"""Pictures: their ids, their bytes in and out, and what is said of those that hold no text."""

import hashlib
import io
import re
from contextlib import suppress
from typing import TYPE_CHECKING

from postil.errors import PostilError, SetupNeeded
from postil.formats.images import vision
from postil.formats.images.files import check_size, opened
from postil.settings import Settings
from postil.text import markup
from postil.text.model import Block, Notice, Part, Scan

if TYPE_CHECKING:
    from PIL.Image import Image

MIN_SIDE = 16
_ICON_SIDE = 64
_MAX_PIXELS = 30_000_000
"""What a picture is reduced to before any work on it."""
_FEW_WORDS = 8
_METAFILE = re.compile(rb"\xd7\xcd\xc6\x9a|[\x01\x02]\x00\x09\x00|\x01\x00\x00\x00.{36} EMF", re.DOTALL)
_NOT_DESCRIBED = (
    "A picture without text was not described, so only its name, alt text and caption find it. "
    "Install the `vision` extra to have pictures described."
)


def picture_id(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def embed(part: Part, data: bytes, alt: str, page: int | None, settings: Settings) -> list[Block]:
    """Keeps a document's picture in the part, asks for its OCR, and returns its block for the caller to place.

    A picture that cannot be read leaves a notice, and its alt text.
    """
    alt = markup.one_line(alt)
    only_alt = [Block("paragraph", alt, page)] if alt else []
    name = picture_id(data)
    texts: list[Block] = []
    if name not in part.pictures:
        try:
            if b"<svg" in data[:4096] and data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
                from postil.formats.images.svg_files import Drawing

                drawing = Drawing(data, settings)
                texts = [Block("paragraph", text, page) for text in drawing.texts()]
                data, size = drawing.png(with_text=True), drawing.size
            else:
                with opened(io.BytesIO(data)) as image:
                    size = image.size
                check_size(*size, settings)
        except ImportError:
            raise
        except Exception as error:  # Decoders raise whatever they like, and one picture must not cost its file.
            part.notices.append(Notice(f"A picture was left out. {_reason(data, error)}", page))
            return only_alt
        if min(size) < MIN_SIDE:
            return only_alt + texts
        part.pictures[name] = data
        if max(size) > _ICON_SIDE and not texts:
            part.scans.append(Scan(name, page, is_picture=True))
    label = re.sub(r"([\[\]\\])", r"\\\1", alt)
    return [Block("picture", f"![{label}](picture:{name})", page, scan_id=name), *texts]


def describe(part: Part, image: "Image", page: int | None, settings: Settings) -> None:
    """Adds a description to what OCR found in a picture, if that is little; or a warning, if it is nothing."""
    if sum(len(block.text.split()) for block in part.blocks) >= _FEW_WORDS or settings.vision_model == "off":
        return
    darkest, lightest = image.convert("L").getextrema()
    if lightest - darkest < 24:  # type: ignore[operator]
        return
    if not vision.is_installed():
        part.notices += [] if part.blocks else [Notice(_NOT_DESCRIBED, page, may_lose_words=False)]
        return
    try:
        part.blocks.insert(
            0, Block("paragraph", f"Picture, as a model describes it: {vision.describe(image, settings)}", page)
        )
    except SetupNeeded as error:
        part.notices.append(Notice(f"A picture was not described. {error.message}", page, may_lose_words=False))


def decode(data: bytes) -> "Image":
    return shown(opened(io.BytesIO(data)))


def shown(image: "Image") -> "Image":
    """An opened picture as a viewer shows it, at a size that is safe to work on."""
    import PIL.Image
    import PIL.ImageOps

    shrink = (image.width * image.height / _MAX_PIXELS) ** 0.5
    if shrink > 1:
        image.draft(None, (int(image.width / shrink / 1.5), int(image.height / shrink / 1.5)))
    image.load()
    # Broken EXIF says nothing about the pixels.
    with suppress(ValueError, TypeError, SyntaxError, KeyError):
        PIL.ImageOps.exif_transpose(image, in_place=True)
    if image.width * image.height <= _MAX_PIXELS:
        return flatten(image)
    # Strip by strip, since a second copy of the whole may not fit in memory.
    factor = int((image.width * image.height / _MAX_PIXELS) ** 0.5) + 1
    small = PIL.Image.new("RGB", (-(-image.width // factor), -(-image.height // factor)))
    for top in range(0, image.height, 256 * factor):
        strip = image.crop((0, top, image.width, min(top + 256 * factor, image.height)))
        small.paste(flatten(strip).reduce(factor), (0, top // factor))
    return small


def flatten(image: "Image") -> "Image":
    """Eight bits of RGB. What is transparent turns white, or dark where the picture itself is white."""
    import numpy as np
    import PIL.Image

    if image.mode.startswith(("I", "F")):
        values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
        # Scanners fill 10, 12 or 16 of the bits.
        image = PIL.Image.fromarray((values.clip(0) * (255 / max(float(values.max()), 1e-6))).astype(np.uint8))
    if not image.has_transparency_data:
        return image.convert("RGB")
    image = image.convert("RGBA")
    pixels = np.asarray(image.reduce(max(min(image.size) // 500, 1)))
    solid = pixels[pixels[..., 3] > 127][:, :3]
    is_white = len(solid) > 0 and (solid.min(axis=1) > 200).mean() > 0.995 and len(solid) < pixels.size / 8
    ground = PIL.Image.new("RGB", image.size, (40, 40, 40) if is_white else "white")
    ground.paste(image, mask=image)
    return ground


def encode(image: "Image", max_bytes: int, as_jpeg: bool = False) -> tuple[bytes, str]:
    """An image file of at most this size, and its media type. Sharp PNG where that fits, unless `as_jpeg`."""
    image = image.convert("RGB")
    image.thumbnail((2000, 2000))
    buffer = io.BytesIO()
    if as_jpeg:
        # With colours at full resolution, coloured type stays sharp.
        image.save(buffer, "JPEG", quality=90, subsampling=0)
    else:
        image.save(buffer, "PNG", compress_level=3)
    if buffer.tell() <= max_bytes:
        return buffer.getvalue(), "image/jpeg" if as_jpeg else "image/png"
    while True:
        buffer = io.BytesIO()
        image.save(buffer, "JPEG", quality=80)
        if buffer.tell() <= max_bytes:
            return buffer.getvalue(), "image/jpeg"
        image.thumbnail((image.width * 3 // 4 + 1, image.height * 3 // 4 + 1))


def _reason(data: bytes, error: Exception) -> str:
    if isinstance(error, PostilError):
        return error.message
    kind = "a Windows metafile (WMF or EMF)" if _METAFILE.match(data) else "damaged, or of an unknown format"
    return f"It is {kind}. Replace it with a PNG or JPEG."
