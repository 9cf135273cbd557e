"""The steps of reading a document, as the pipeline calls them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from postil.errors import LimitExceeded, PostilError, SetupNeeded, Unreadable, classify
from postil.formats import assembly
from postil.formats.registry import reader_for
from postil.settings import Settings
from postil.text.assembled import Assembly
from postil.text.model import Notice, Original, Part, Plan, Scan


def inspect(format_name: str, original: Original) -> Plan:
    with parsing(format_name):
        plan = reader_for(format_name).inspect(original)
    limit = original.settings.max_pages
    if (plan.page_count or 0) > limit:
        raise LimitExceeded.of(f"The file has {plan.page_count:,} pages", "max_pages", limit, "Split it.")
    return plan


def extract(format_name: str, original: Original, pages: range | None) -> Part:
    with parsing(format_name):
        return reader_for(format_name).extract(original, pages)


def recognise(format_name: str, original: Original, scan: Scan, picture: bytes | None) -> Part:
    """Reads one page, or the given picture, by OCR. `original.path` exists only for a page."""
    try:
        with parsing(format_name):
            if picture is not None:
                return _read_picture(picture, scan.page, original.settings)
            return reader_for(format_name).recognise(original, scan)
    except (Unreadable, LimitExceeded, SetupNeeded) as error:
        if isinstance(error, SetupNeeded) and not scan.is_picture:
            # As a warning this would leave a scan `ready` and empty; as a failure, `postil retry` mends it.
            raise
        return Part(notices=[Notice(f"OCR failed. {error.message}", scan.page)])


def assemble(format_name: str, original: Original, parts: Iterable[Part], scans: Mapping[str, Part]) -> Assembly:
    """Joins the parts, in order, and what OCR made of their scans."""
    with parsing(format_name):
        return assembly.assemble(reader_for(format_name), original, parts, scans)


def _read_picture(data: bytes, page: int | None, settings: Settings) -> Part:
    """Its text is no part of the document's layout, so it has no headings, and its words no place on the page."""
    from postil import ocr
    from postil.formats.images import pictures
    from postil.layout.hyphens import mend_hyphens

    try:
        image = pictures.decode(data)
    except (OSError, SyntaxError, ValueError):
        raise Unreadable("A picture is damaged. Replace it, and add the file again.") from None
    part = ocr.read(image, page, settings)
    mend_hyphens(part.blocks)
    pictures.describe(part, image, page, settings)
    return Part([replace(block, hints=None) for block in part.blocks], part.notices)


@contextmanager
def parsing(format_name: str) -> Iterator[None]:
    """Parsers raise whatever they like on a damaged file, and would raise it again on a retry."""
    try:
        yield
    except (PostilError, MemoryError):
        raise
    except ImportError as error:
        raise classify(error) from error
    except Exception as error:
        if isinstance(error, OSError) and error.errno is not None:
            raise
        raise Unreadable(
            f"The file is damaged, or not valid {format_name} ({type(error).__name__}: {str(error)[:200]}). "
            "Save or download it again."
        ) from error
