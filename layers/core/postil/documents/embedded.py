"""Hands a picture inside a document over to storage and OCR."""

import io

import PIL.Image

from postil.documents import markup
from postil.documents.model import Block, Notice, Part, Scan
from postil.documents.pictures import picture_id
from postil.settings import Settings


def embed(part: Part, data: bytes, alt: str, page: int | None, settings: Settings) -> list[Block]:
    try:
        with PIL.Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP")) as image:
            width, height = image.size
    except (OSError, ValueError, PIL.Image.DecompressionBombError):
        part.notices.append(Notice("A picture is damaged or in a format such as WMF, and was not read.", page))
        return markup.absent_picture(alt, page)
    if min(width, height) <= 16:
        return markup.absent_picture(alt, page)
    name = picture_id(data)
    if name not in part.pictures:
        part.pictures[name] = data
        part.scans.append(Scan(name, page, is_picture=True))
    return [Block("picture", f"![{alt}](picture:{name})", page, scan_id=name)]
