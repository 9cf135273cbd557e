"""Outlook's messages."""

import io
import locale
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

import compressed_rtf
from oxmsg.properties import Properties
from oxmsg.storage import Storage

from postil.formats import compound
from postil.formats.decoding import encoding_of
from postil.formats.mail import letter as letters
from postil.formats.mail import outlook_fields, wrappings
from postil.formats.mail.charsets import decode_as, of_code_page
from postil.formats.mail.eml import EmlReader
from postil.formats.mail.letter import AttachedLetter, Attachment, Body, Letter
from postil.formats.mail.outlook_fields import Numbering
from postil.formats.mail.reading import MailReader

# The numbers of the properties, from [MS-OXPROPS].
_CLASS = 0x001A
_SUBJECT = 0x0037
_DATES = (0x0039, 0x0E06)
_SENDER_NAME = (0x0042, 0x0C1A)
_SENDER_ADDRESS = (0x5D02, 0x0065, 0x5D01, 0x0C1F)
_RECIPIENT_KIND = 0x0C15
_DISPLAY_NAME = 0x3001
_RECIPIENT_ADDRESS = (0x39FE, 0x3003)
_TEXT, _RTF, _HTML = 0x1000, 0x1009, 0x1013
_FILE_DATA = 0x3701
_FILE_NAME = (0x3707, 0x3704, _DISPLAY_NAME)
_CONTENT_ID = 0x3712
_MESSAGE_CODE_PAGE, _INTERNET_CODE_PAGE = 0x3FFD, 0x3FDE
_LOCALE = 0x3FF1

# Western languages are absent, since people everywhere run Outlook in English.
_LANGUAGES_BY_CODE_PAGE = {
    874: "th",
    932: "ja",
    936: "zh_CN zh_SG",
    949: "ko",
    950: "zh_TW zh_HK zh_MO",
    1250: "cs hr hu pl ro sk sl sq",
    1251: "be bg kk ky mk mn ru tt uk",
    1253: "el",
    1254: "tr",
    1255: "he",
    1256: "ar fa ur",
    1257: "et lt lv",
    1258: "vi",
}
_NO_DATE_YEAR = 4500
"""Outlook writes a date from this year on to mean none."""

_RECIPIENT_LABELS = {1: "To", 2: "Cc", 3: "Bcc"}
_ATTACHED_MESSAGE = "__substg1.0_3701000D"
# The list of properties follows a header, whose size depends on what they belong to.
_TOP_HEADER, _ATTACHED_HEADER, _ITEM_HEADER = 32, 24, 8


class MsgReader(MailReader):
    def parse(self, data: bytes) -> Letter:
        with compound.opened(io.BytesIO(data)) as container:
            root = Storage.from_ole(container)
            return _letter(root, _TOP_HEADER, Numbering(root))


class _Item:
    """A message, a recipient or an attachment. Its strings are decoded here, as oxmsg fails on one bad byte."""

    def __init__(self, storage: Storage, header_size: int, encoding: str | None = None) -> None:
        self.properties = Properties(storage, properties_header_offset=header_size)
        self._streams = {stream.name.upper(): stream.bytes_ for stream in storage.streams}
        self.faults: list[str] = []
        self.encoding = encoding or self._code_page(_MESSAGE_CODE_PAGE) or self._of_language() or self._guessed()

    def data(self, number: int, kind: str = "0102") -> bytes:
        return self._streams.get(f"__SUBSTG1.0_{number:04X}{kind}", b"")

    def page(self) -> str:
        """The HTML, which has a code page of its own."""
        if data := self.data(_HTML):
            return decode_as(data.rstrip(b"\0"), self._code_page(_INTERNET_CODE_PAGE)).text
        return self.text(_HTML)

    def _code_page(self, number: int) -> str | None:
        return of_code_page(self.properties.int_prop_value(number))

    def _of_language(self) -> str | None:
        name = locale.windows_locale.get(self.properties.int_prop_value(_LOCALE) or 0, "")
        for code_page, languages in _LANGUAGES_BY_CODE_PAGE.items():
            if {name, name.partition("_")[0]} & set(languages.split()):
                return of_code_page(code_page)
        return None

    def _guessed(self) -> str | None:
        """From all of its strings together, since a name alone is too short to tell."""
        narrow = b"\n".join(data.rstrip(b"\0") for name, data in self._streams.items() if name.endswith("001E"))
        if narrow.isascii():
            return None
        encoding = encoding_of(narrow)
        self.faults += (notice.message for notice in encoding.notices(undecoded=0))
        return encoding.name

    def text(self, *numbers: int) -> str:
        """The first of these properties that has any."""
        for number in numbers:
            if wide := self.data(number, "001F"):
                return wide.decode("utf-16-le", "replace").replace("\0", "").replace("\r\n", "\n")
            if narrow := self.data(number, "001E"):
                return decode_as(narrow.rstrip(b"\0"), self.encoding).text
        return ""


def _letter(storage: Storage, header_size: int, numbering: Numbering) -> Letter:
    with compound.parsing():
        message = _Item(storage, header_size)
        letter = Letter(message.text(_SUBJECT), dict(_fields(message, storage)), faults=message.faults)
        letter.fields |= _details(message, numbering)
        if message.text(_CLASS).upper().startswith("IPM.DISTLIST"):
            letter.faults.append("The members of the contact group were not read. Save the group as text.")
        letter.attachments = [_attachment(each, message, numbering) for each in storage.iter_attachment_storages()]
        if message.text(_CLASS).upper().startswith("IPM.NOTE.SMIME"):
            return _unsealed(letter, message.text(_CLASS))
        if any(each.name.lower().endswith(".rpmsg") for each in letter.attachments):
            raise letters.locked()
        letter.bodies = [list(_bodies(message))]
        return letter


def _fields(message: _Item, storage: Storage) -> Iterator[tuple[str, str]]:
    yield "From", _person(message, _SENDER_NAME, _SENDER_ADDRESS)
    people: dict[str, list[str]] = {label: [] for label in _RECIPIENT_LABELS.values()}
    for each in storage.iter_recipient_storages():
        recipient = _Item(each, _ITEM_HEADER, message.encoding)
        label = _RECIPIENT_LABELS.get(recipient.properties.int_prop_value(_RECIPIENT_KIND) or 1, "To")
        people[label].append(_person(recipient, (_DISPLAY_NAME,), _RECIPIENT_ADDRESS))
    yield from ((label, ", ".join(names)) for label, names in people.items())
    if sent := _moment(message, *_DATES):
        yield "Date", sent.isoformat(" ")


def _details(message: _Item, numbering: Numbering) -> Iterator[tuple[str, str]]:
    """What an appointment, a contact or a task has besides a message's fields."""
    for label, keys in outlook_fields.TIMES.items():
        if moment := _moment(message, *numbering.of(keys)):
            yield label, moment.isoformat(" ")
    for label, keys in outlook_fields.TEXTS.items():
        yield label, message.text(*numbering.of(keys)).strip().replace("\n", ", ")
    for label, keys in outlook_fields.DAYS.items():
        if moment := _moment(message, *numbering.of(keys)):
            # It is stored as a local midnight, or as 11:59, in UTC.
            yield label, (moment + timedelta(hours=12)).date().isoformat()


def _person(item: _Item, names: tuple[int, ...], addresses: tuple[int, ...]) -> str:
    """Within an organisation, Exchange stores a path in its directory where the address would be."""
    name = item.text(*names)
    address = next((text for text in map(item.text, addresses) if "@" in text), "")
    if name and address and name.strip("'") != address:
        return f"{name} <{address}>"
    return address or name


def _moment(message: _Item, *numbers: int) -> datetime | None:
    for number in numbers:
        with suppress(OverflowError):
            moment = message.properties.date_prop_value(number)
            if moment and moment.year < _NO_DATE_YEAR:
                return moment
    return None


def _bodies(message: _Item) -> Iterator[Body]:
    if page := message.page():
        yield Body("html", page)
    text = message.text(_TEXT)
    if text.strip():
        yield Body("text", text)
    elif not page and (packed := message.data(_RTF)):
        yield Body("rtf", compressed_rtf.decompress(packed))


def _attachment(storage: Storage, message: _Item, numbering: Numbering) -> Attachment | AttachedLetter:
    item = _Item(storage, _ITEM_HEADER, message.encoding)
    for inner in storage.storages:
        is_message = any(stream.name == "__properties_version1.0" for stream in inner.streams)
        if inner.name == _ATTACHED_MESSAGE and is_message:
            return AttachedLetter(item.text(*_FILE_NAME), partial(_letter, inner, _ATTACHED_HEADER, numbering))
    return Attachment(item.text(*_FILE_NAME), item.data(_FILE_DATA), item.text(_CONTENT_ID))


def _unsealed(letter: Letter, message_class: str) -> Letter:
    """Outlook keeps a signed or encrypted message whole, as the one attachment of an empty one."""
    sealed = letter.attachments[0]
    data = sealed.data if isinstance(sealed, Attachment) else None
    if data and "SIGNED" not in message_class.upper():
        data = wrappings.signed_content(data)
    if not data:
        raise letters.locked()
    inner = EmlReader().parse(data)
    return replace(inner, subject=letter.subject, fields=letter.fields)
