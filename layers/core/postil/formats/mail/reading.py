"""Writes a message as blocks, and has each attachment read by its own reader."""

import base64
import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from urllib.parse import unquote

from postil.errors import Encrypted, LimitExceeded, Unreadable, UnsupportedFormat
from postil.formats import limits, steps
from postil.formats.detection import detect
from postil.formats.enclosed import as_file, read_html
from postil.formats.images import pictures
from postil.formats.mail import wrappings
from postil.formats.mail.letter import AttachedLetter, Attachment, Body, Letter
from postil.formats.reader import Reader
from postil.formats.registry import FORMATS, reader_for
from postil.text import markup
from postil.text.model import Block, Notice, Original, Part

MAX_DEPTH = 5
"""How deep messages may be attached to each other."""
MAX_ATTACHMENTS = 200
MAX_SCANNED_PAGES = 30
"""The scanned pages of attachments are read within one step, which has a limit on its time."""

_REFUSALS = (Unreadable, UnsupportedFormat, Encrypted, LimitExceeded)
_CONTENT_ID = re.compile(r"""(\bsrc\s*=\s*["']?)cid:([^"'\s>]+)""", re.IGNORECASE)
_PICTURE_ID = re.compile(r"\(picture:(\w+)\)$")


class MailReader(Reader):
    @abstractmethod
    def parse(self, data: bytes) -> Letter: ...

    def messages(self, data: bytes) -> list[Callable[[], Letter]]:
        """What parses each message of the file. Only a mailbox has several."""
        return [partial(self.parse, data)]

    def extract(self, original: Original, pages: range | None) -> Part:
        writer = _Writer(original)
        messages = self.messages(original.path.read_bytes())
        if len(messages) > 1:
            writer.mailbox(messages)
            return writer.part
        letter = messages[0]()
        if letter.subject.strip():
            writer.add([markup.heading(letter.subject, 1)])
        writer.letter(letter, [])
        return writer.part


class _InlinePictures:
    """The attachments that an HTML body shows by their content ids."""

    def __init__(self, letter: Letter) -> None:
        files = (each for each in letter.attachments if isinstance(each, Attachment))
        self._waiting = {each.content_id: each.data for each in files if each.content_id and each.data}
        self._placed: set[str] = set()

    def put_into(self, page: str) -> str:
        return _CONTENT_ID.sub(self._data_url, page)

    def is_shown(self, attachment: Attachment | AttachedLetter) -> bool:
        return isinstance(attachment, Attachment) and attachment.content_id in self._placed

    def _data_url(self, found: re.Match[str]) -> str:
        """Each is placed once, so that a page cannot multiply it."""
        content_id = unquote(found[2])
        if content_id in self._waiting:
            self._placed.add(content_id)
            return f"{found[1]}data:image/*;base64,{base64.b64encode(self._waiting.pop(content_id)).decode()}"
        return found[1] if content_id in self._placed else found[0]


class _Writer:
    """In its methods, `trail` names the attachments that lead to the one at hand, the outermost first."""

    def __init__(self, original: Original) -> None:
        self.part = Part()
        self._original = original
        self._settings = original.settings
        self._budget = limits.TextBudget(original.settings)
        self._attachments = 0
        self._scanned_pages = 0
        self._place = ""
        """Which message of a mailbox is at hand, as warnings name it."""

    def mailbox(self, messages: list[Callable[[], Letter]]) -> None:
        """One message that cannot be read does not cost the others."""
        for number, parse in enumerate(messages, 1):
            self._place, self._attachments = f"Message {number:,}: ", 0
            try:
                letter = parse()
            except _REFUSALS as error:
                self._warn(f"It was not read. {error.message}", [])
                continue
            self.add([markup.heading(letter.subject.strip() or f"Message {number:,}", 1)])
            self.letter(letter, [])

    def add(self, blocks: Iterable[Block]) -> None:
        self.part.blocks += self._budget.watch(blocks)

    def letter(self, letter: Letter, trail: list[str]) -> None:
        wrappings.unwrap(letter)
        fields = {"Subject": letter.subject, **letter.fields}
        lines = [f"{label}: {markup.one_line(value)}" for label, value in fields.items() if value.strip()]
        self.add([Block("paragraph", "\n".join(lines))])
        for fault in letter.faults:
            self._warn(fault, trail)
        if not (any(letter.bodies) or letter.attachments):
            self._warn("The message has no text besides its headers. If it should have, save it again.", trail)
        inline = _InlinePictures(letter)
        said: set[str] = set()
        for versions in letter.bodies:
            found = self._body(versions, inline)
            # The text in a winmail.dat is mostly the message's own once more.
            words = " ".join(" ".join(block.text for block in found.blocks).split())
            self._take(Part(notices=found.notices) if words in said else found, trail)
            said.add(words)
        for attachment in letter.attachments:
            if not inline.is_shown(attachment):
                self._attachment(attachment, [*trail, markup.one_line(attachment.name)[:200] or "Unnamed attachment"])

    def _body(self, versions: list[Body], inline: _InlinePictures) -> Part:
        """The first version that has any text."""
        found = Part()
        for body in versions:
            try:
                found = self._read_body(body, inline)
            except _REFUSALS as error:
                found = Part(notices=[Notice(f"The message's text was not read. {error.message}")])
            if any(block.text.strip() for block in found.blocks):
                break
        return found

    def _read_body(self, body: Body, inline: _InlinePictures) -> Part:
        if isinstance(body.content, bytes):
            with as_file(body.content, "body.rtf", self._settings) as original:
                return steps.extract("rtf", original, None)
        if body.kind == "html":
            return read_html(inline.put_into(body.content), self._settings)
        return Part([Block("paragraph", text) for text in re.split(r"\n(?:[ \t]*+\n)++", body.content)])

    def _attachment(self, attachment: Attachment | AttachedLetter, trail: list[str]) -> None:
        self._attachments += 1
        if self._attachments > MAX_ATTACHMENTS:
            self._warn(f"Only the first {MAX_ATTACHMENTS} attachments were read. Add the others by themselves.", [])
            return
        self.add([markup.heading(trail[-1], len(trail) + 1)])
        try:
            if isinstance(attachment, AttachedLetter):
                _check_depth(trail)
                self.letter(attachment.open(), trail)
            elif attachment.data:
                self._file(attachment.data, trail)
            else:
                raise Unreadable("It is empty, or the message only links to it.")
        except _REFUSALS as error:
            reason = error.message.partition(" The formats are:")[0]
            self._warn(f"It was not read. {reason}", trail)

    def _file(self, data: bytes, trail: list[str]) -> None:
        with as_file(data, trail[-1], self._settings, self._original.force_ocr) as original:
            format_name = detect(original.path, original.filename)
            reader = reader_for(format_name)
            if isinstance(reader, MailReader):
                _check_depth(trail)
                for parse in reader.messages(data):
                    self.letter(parse(), trail)
                return
            found = Part()
            is_picture = FORMATS[format_name].media_type.startswith("image/")
            if is_picture and steps.inspect(format_name, original).page_count == 1:
                found.blocks = pictures.embed(found, data, trail[-1], None, self._settings)
            else:
                found = self._document(format_name, original)
            self._take(found, trail)

    def _document(self, format_name: str, original: Original) -> Part:
        """Its pictures are left to the pipeline's OCR. Its scanned pages cannot be, as the file is gone by then."""
        plan = steps.inspect(format_name, original)
        parts = [steps.extract(format_name, original, plan.pages(number)) for number in range(plan.part_count)]
        found = Part()
        scanned = {}
        for part in parts:
            found.pictures |= part.pictures
            for scan in part.scans:
                if scan.is_picture:
                    found.scans.append(scan)
                elif self._scanned_pages < MAX_SCANNED_PAGES:
                    self._scanned_pages += 1
                    scanned[scan.id] = steps.recognise(format_name, original, scan, None)
                else:
                    limit = f"Only {MAX_SCANNED_PAGES} scanned pages of attachments are read. Add this file by itself."
                    scanned[scan.id] = Part(notices=[Notice(limit, scan.page)])
        assembly = steps.assemble(format_name, original, parts, scanned)
        rows = {row.start: row for table in assembly.tables for row in table.rows() if not row.offsets}
        marks = {table.start: table.decimal_mark for table in assembly.tables}
        for span in assembly.reading.spans:
            text = assembly.reading.of(span)
            picture = _PICTURE_ID.search(text) if span.kind == "picture" else None
            scan_id = picture[1] if picture else None
            block = Block(span.kind, text, level=span.level, scan_id=scan_id, title=span.title)
            if span.start in rows:
                block.rows = (rows[span.start],)
            if mark := marks.get(span.start):
                block.hints = {"decimal_mark": mark}
            found.blocks.append(block)
        found.notices = list(map(Notice, assembly.warnings))
        return found

    def _take(self, found: Part, trail: list[str]) -> None:
        self.add(_demoted(found.blocks, len(trail) + 1))
        self.part.scans += (replace(scan, page=None) for scan in found.scans if scan.id not in self.part.pictures)
        self.part.pictures |= found.pictures
        for notice in found.notices:
            self._warn(notice.message, trail)

    def _warn(self, message: str, trail: list[str]) -> None:
        attachment = f"Attachment {' > '.join(trail)}: " if trail else ""
        self.part.notices.append(Notice(self._place + attachment + message))


def _check_depth(trail: list[str]) -> None:
    if len(trail) > MAX_DEPTH:
        raise LimitExceeded(f"Messages within messages are read {MAX_DEPTH} deep. Save this one, and add it by itself.")


def _demoted(blocks: list[Block], levels: int) -> Iterator[Block]:
    for block in blocks:
        if block.title:
            yield replace(block, level=block.level + levels)
        elif block.kind == "heading":
            yield markup.heading(block.text.lstrip("#"), block.level + levels)
        else:
            yield block
