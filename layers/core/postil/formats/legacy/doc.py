"""Documents of Word 97 to 2003."""

import io
import struct
from collections.abc import Iterator

import anydoc

from postil.errors import Unreadable
from postil.formats import compound
from postil.formats.legacy import doc_formatting, doc_text, doc_unseen, parsing
from postil.formats.legacy.blocks import OBJECT_LEFT_OUT, Writer, read_text
from postil.formats.legacy.doc_formatting import DELETED, FONT, HIDDEN, RAISED, STRUCK, SYMBOL, Property
from postil.formats.office import symbols
from postil.formats.reader import Reader
from postil.settings import Settings
from postil.text.model import Block, Notice, Original, Part

_STREAM = "WordDocument"
_LENGTHS = struct.Struct("<8I")
_LENGTHS_AT = 76
"""The lengths of the body, footnotes, headers, macros, comments, endnotes, text boxes and the headers' text boxes.

Their texts are stored one after the other, in that order.
"""
_FIRST_VERSION = 0xC0


class DocReader(Reader):
    def extract(self, original: Original, pages: range | None) -> Part:
        data = original.path.read_bytes()
        with compound.opened(io.BytesIO(data)) as container:
            stream = container.openstream(_STREAM).read()
            has_objects = any(path[0] == "ObjectPool" for path in container.listdir())
        if int.from_bytes(stream[2:4], "little") < _FIRST_VERSION:
            raise Unreadable("The file is damaged, or from Word 95 or earlier. Open it in Word, and save it as .docx.")
        with compound.opened(io.BytesIO(data)) as container:
            table = container.openstream(doc_formatting.table_name(stream)).read()
            properties = list(doc_formatting.switched_on(stream, table))
        mended, warnings = _mended(stream, table, properties)
        if mended != stream:
            stream, data = mended, _with_stream(data, mended)
        document = parsing.parse(data, "doc")
        part = read_text(document, original.settings)
        try:
            part.blocks += _outside_the_body(data, stream, document, original.settings)
        except Unreadable:
            part.notices.append(Notice("Headers, comments and text boxes were not read. Save the file as .docx."))
        if has_objects:
            part.notices.append(Notice(OBJECT_LEFT_OUT))
        part.notices += map(Notice, dict.fromkeys(warnings))
        return part


def _mended(stream: bytes, table: bytes, properties: list[Property]) -> tuple[bytes, list[str]]:
    """The main stream as anydoc must see it to read what the page shows, and warnings of what that cannot mend."""

    def runs(code: int, value: bytes | None = None) -> list[range]:
        return [run for each in properties if each.code == code and value in (None, each.value) for run in each.runs]

    text = doc_text.Text(stream, table)
    warnings = [doc_text.SIGNS_UNREAD] if runs(SYMBOL) else []
    for value, font in doc_formatting.font_names(stream, table).items():
        if symbols.is_symbol_font(font):
            warnings += text.show_signs(runs(FONT, value), font)
    # What is taken out goes last, so that nothing is written over it.
    warnings += text.raise_figures(runs(RAISED)) + text.show_fields()
    for warning, unseen in doc_unseen.unseen_runs(stream, table).items():
        if text.blank(unseen, _on_the_page(stream)):
            warnings.append(warning)
    warnings += text.drop_hidden(runs(HIDDEN))
    return _struck(bytes(text.stream), [each.at for each in properties if each.code == DELETED]), warnings


def _on_the_page(stream: bytes) -> list[range]:
    """The places of all text but that of comments and text boxes, which have grounds of their own."""
    body, footnotes, headers, macros, comments, endnotes, _, _ = _LENGTHS.unpack_from(stream, _LENGTHS_AT)
    first_endnote = body + footnotes + headers + macros + comments
    return [range(body + footnotes + headers), range(first_endnote, first_endnote + endnotes)]


def _struck(stream: bytes, deletions: list[int]) -> bytes:
    """anydoc reads a tracked deletion as live text, so each becomes struck text, which is how Word shows it."""
    changed = bytearray(stream)
    for at in deletions:
        struct.pack_into("<H", changed, at, STRUCK)
    return bytes(changed)


def _with_stream(data: bytes, stream: bytes) -> bytes:
    copy = io.BytesIO(data)
    with compound.opened(copy) as container:
        container.write_stream(_STREAM, stream)
    return copy.getvalue()


def _outside_the_body(data: bytes, stream: bytes, document: anydoc.Document, settings: Settings) -> list[Block]:
    """Headers, comments and text boxes. anydoc skips them, so it is shown a copy whose body runs on over them."""
    body, footnotes, headers, macros, comments, endnotes, boxes, header_boxes = _LENGTHS.unpack_from(
        stream, _LENGTHS_AT
    )
    if not (headers or comments or boxes or header_boxes):
        return []
    total = body + footnotes + headers + macros + comments + endnotes + boxes + header_boxes
    if total > len(stream):
        raise compound.damaged()
    changed = bytearray(stream)
    _LENGTHS.pack_into(changed, _LENGTHS_AT, total, *[0] * 7)
    whole = parsing.parse(_with_stream(data, bytes(changed)), "doc")
    notes = {text for note in document.notes for text in _texts(note.blocks, document, settings)}
    texts = dict.fromkeys(_texts(whole.blocks[len(document.blocks) :], whole, settings))
    return [Block("paragraph", text) for text in texts if text not in notes and any(map(str.isalpha, text))]


def _texts(sources: list[anydoc.Block], document: anydoc.Document, settings: Settings) -> Iterator[str]:
    blocks = Writer(document, settings).blocks(sources)
    return (block.text.strip() for block in blocks if block.kind != "picture")
