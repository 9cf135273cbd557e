"""Photos, scans and other images. Each frame of a TIFF is a page."""

import html
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import PurePath

from PIL import ExifTags, Image, UnidentifiedImageError

from postil import ocr
from postil.errors import Unreadable
from postil.formats.images import files as image_files
from postil.formats.images import pictures
from postil.formats.reader import Reader
from postil.layout import document
from postil.text import markup
from postil.text.model import Block, Notice, Original, Part, Plan, Scan

_DAMAGED = "The image is damaged or cut short. Save or download it again."
_XMP = re.compile(rb"<dc:(title|description|subject)\b[^>]*>(.{0,5000}?)</dc:\1>", re.DOTALL)
_CAMERA_FILLER = re.compile(r"(?i).*digital camera|default|created with.*|sony dsc|lead technologies.*|\W*")
_FEW_WORDS = 60
_MAX_SHOWN_SIDE = 4000


class ImageReader(Reader):
    def inspect(self, original: Original) -> Plan:
        with _opened(original, 1) as image:
            count = _page_count(image, original.settings.max_pages)[0]
            if count == 1:
                # As a warning, damage would leave a document with nothing in it.
                image.draft(None, (64, 64))
                image.load()
        return Plan(count)

    def extract(self, original: Original, pages: range | None) -> Part:
        with _opened(original, 1) as image:
            count, is_whole = _page_count(image, original.settings.max_pages)
            is_animated = _is_animated(image)
        scans = [Scan(f"page-{page}", page) for page in range(1, count + 1)]
        notices = [] if is_whole else [Notice(f"Pages after page {count} could not be read. {_DAMAGED}")]
        if is_animated:
            notices.append(Notice("The file holds several frames, and only one was read. Save the others as images."))
        return Part([Block("scan", "", scan.page, scan_id=scan.id) for scan in scans], notices, scans)

    def recognise(self, original: Original, scan: Scan) -> Part:
        assert scan.page is not None
        image = _page(original, scan.page)
        part = ocr.read(image, scan.page, original.settings)
        pictures.describe(part, image, scan.page, original.settings)
        return part

    def finish(self, original: Original, blocks: list[Block]) -> list[Block]:
        with _opened(original, 1) as image:
            described = [Block("paragraph", text, 1) for text in _descriptions(image)]
        return name_of(original, blocks) + described + document.finish(blocks)

    def render(self, original: Original, page: int, dpi: int) -> Image.Image:
        image = _page(original, page)
        side = min(round(max(_points(image.size)) * dpi / 72), _MAX_SHOWN_SIDE)
        image.thumbnail((side, side))
        return image

    def page_size(self, original: Original, page: int) -> tuple[float, float]:
        return _points(_page(original, page).size)


def name_of(original: Original, blocks: list[Block]) -> list[Block]:
    """For a picture with little text, its filename as words, so that a search finds `red_tractor.jpg`."""
    if sum(len(block.text.split()) for block in blocks) >= _FEW_WORDS:
        return []
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", PurePath(original.filename).stem)
    return [Block("paragraph", f"Picture: {markup.one_line(words)}", 1)]


@contextmanager
def _opened(original: Original, page: int) -> Iterator[Image.Image]:
    with original.path.open("rb") as file:
        try:
            image = image_files.opened(file)
            if page > 1:
                image.seek(page - 1)
            image_files.check_size(*image.size, original.settings)
            yield image
        except (UnidentifiedImageError, EOFError, SyntaxError, ValueError, RuntimeError):
            raise Unreadable(_DAMAGED) from None
        except OSError as error:
            # A damaged TIFF makes Pillow seek to a place that cannot exist.
            if error.errno in (None, 22):
                raise Unreadable(_DAMAGED) from None
            raise


def _page(original: Original, page: int) -> Image.Image:
    with _opened(original, page) as image:
        across, down = map(float, image.info.get("dpi", (1, 1)))
        shown = pictures.shown(image)
    if down and 1.5 < across / down < 2.5:
        # A fax has half as many lines to the inch as it has dots.
        return shown.resize((shown.width, round(shown.height * across / down)))
    return shown


def _points(pixels: tuple[int, int]) -> tuple[float, float]:
    """Images state their resolution too unreliably, so a large one is taken to be as long as a sheet of paper."""
    scale = min(0.75, 842 / min(max(pixels), 1.5 * min(pixels)))
    return pixels[0] * scale, pixels[1] * scale


def _page_count(image: Image.Image, limit: int) -> tuple[int, bool]:
    """How many pages can be reached, and whether that is all of them."""
    count = 1
    while image.format == "TIFF" and count <= limit:
        try:
            image.seek(count)
        except EOFError:
            break
        except (OSError, SyntaxError, ValueError, TypeError, KeyError):
            return count, False
        count += 1
    return count, True


def _is_animated(image: Image.Image) -> bool:
    """The further frames of a camera's JPEG are only previews."""
    if image.format in ("TIFF", "MPO"):
        return False
    try:
        return bool(getattr(image, "is_animated", False))
    except (OSError, ValueError, IndexError, struct.error):
        return True


def _descriptions(image: Image.Image) -> list[str]:
    """Titles, captions and keywords from EXIF, XMP and PNG's text."""
    found: list[object] = [image.info.get(name) for name in ("Title", "Description", "Comment", "comment")]
    with suppress(OSError, ValueError, TypeError, SyntaxError):
        exif = image.getexif()
        description = exif.get(ExifTags.Base.ImageDescription)
        found.append(description.encode("latin-1", "replace") if isinstance(description, str) else description)
        for tag in (ExifTags.Base.XPTitle, ExifTags.Base.XPSubject, ExifTags.Base.XPComment, ExifTags.Base.XPKeywords):
            found.append(bytes(exif.get(tag, b"")).decode("utf-16-le", "replace"))
    xmp = image.info.get("xmp")
    for _, value in _XMP.findall(xmp) if isinstance(xmp, bytes) else []:
        found.append(html.unescape(re.sub(r"<[^<>]*>", " ", _text(value))))
    texts = (markup.one_line(_text(value).replace("\0", "")) for value in found)
    return [text for text in dict.fromkeys(texts) if not _CAMERA_FILLER.fullmatch(text[:200])]


def _text(value: object) -> str:
    if isinstance(value, bytes):
        with suppress(UnicodeDecodeError):
            return value.decode()
        return value.decode("cp1252", "replace")
    return value if isinstance(value, str) else ""
