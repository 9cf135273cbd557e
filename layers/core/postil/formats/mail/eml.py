"""Mail as it travels, and as most mail programs save it, singly or in a mailbox. Nothing remote is fetched."""

import base64
import codecs
import email.parser
import mimetypes
import re
from collections.abc import Callable
from contextlib import suppress
from email import errors
from email.header import decode_header
from email.message import Message
from email.utils import parsedate_to_datetime
from functools import partial

from postil.errors import Unreadable
from postil.formats.decoding import decode
from postil.formats.mail import letter as letters
from postil.formats.mail import wrappings
from postil.formats.mail.charsets import decode_as
from postil.formats.mail.letter import AttachedLetter, Attachment, Body, Letter
from postil.formats.mail.reading import MailReader
from postil.formats.registry import MAILBOX_SEPARATOR

_FIELDS = ("From", "To", "Cc", "Bcc", "Date")
_MAX_FIELD_CHARS = 50_000
_SIGNATURES = ("application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature")
_SEALED = ("application/pkcs7-mime", "application/x-pkcs7-mime")
_LOSSES = (
    errors.CloseBoundaryNotFoundDefect,
    errors.StartBoundaryNotFoundDefect,
    errors.NoBoundaryInMultipartDefect,
    errors.InvalidBase64CharactersDefect,
    errors.InvalidBase64PaddingDefect,
    errors.InvalidBase64LengthDefect,
)
_DAMAGED = "The message is damaged or cut short, so some of it may be missing. Save or download it again."
_ENCODED_WORD = r"=\?[!->@-~]++\?[bBqQ]\?[ ->@-~]*+\?="
_ENCODED_WORDS = re.compile(rf"{_ENCODED_WORD}(?:\s*+{_ENCODED_WORD})*+")
_NEXT_MESSAGE = re.compile(rb"(?m)^" + MAILBOX_SEPARATOR.encode())
_ESCAPED_FROM = re.compile(rb"(?m)^>(>*From )")
_HEADER = re.compile(rb"[!-9;-~]+:")


class EmlReader(MailReader):
    def messages(self, data: bytes) -> list[Callable[[], Letter]]:
        data = _as_sent(data)
        if not _NEXT_MESSAGE.match(data):
            return super().messages(data)
        return [partial(self.parse, _ESCAPED_FROM.sub(rb"\1", each)) for each in _NEXT_MESSAGE.split(data)[1:]]

    def parse(self, data: bytes) -> Letter:
        try:
            return _letter(email.parser.BytesParser().parsebytes(_as_sent(data)))
        except RecursionError:
            raise Unreadable("The message's parts are nested too deeply. Save it again, or print it to PDF.") from None


def _as_sent(data: bytes) -> bytes:
    # Mail begins with a header in ASCII, unless a text editor has saved it as Unicode.
    if not re.match(rb"\s*[ -~]{4}", data):
        data = decode(data).text.lstrip("\ufeff").encode()
    if b"\n" not in data:
        # With old Mac line ends, the decoder of quoted-printable drops all that follows a folded line.
        data = data.replace(b"\r", b"\n")
    return data.lstrip()


def _letter(message: Message) -> Letter:
    letter = Letter(_header(message, "Subject"), {label: _header(message, label) for label in _FIELDS})
    with suppress(ValueError, OverflowError):
        letter.fields["Date"] = parsedate_to_datetime(letter.fields["Date"]).isoformat(" ")
    _gather(message, letter)
    return letter


def _header(message: Message, name: str) -> str:
    values = (value for label, value in message.raw_items() if label.lower() == name.lower())
    return ", ".join(_decoded(value, message) for value in values)


def _decoded(value: str, message: Message) -> str:
    """Any header is decoded as plain text, since the parser of addresses drops what it finds irregular."""
    if not value.isascii() or "\x1b" in value:
        # Older programs write headers in the character set of the body, and do not say so.
        charset = next((name for name in message.get_charsets() if name and name != "utf-8"), None)
        value = decode_as(value.encode(errors="surrogateescape"), charset).text
    text = re.sub("[\r\n]", "", value)
    return text if len(text) > _MAX_FIELD_CHARS else _ENCODED_WORDS.sub(_decoded_words, text)


def _decoded_words(found: re.Match[str]) -> str:
    with suppress(errors.HeaderParseError):
        # A language may follow the name of the character set.
        pieces = ((data, (charset or "").partition("*")[0]) for data, charset in decode_header(found[0]))
        return "".join(decode_as(data, charset).text for data, charset in pieces)
    return found[0]


def _gather(part: Message, letter: Letter) -> None:
    kind = part.get_content_type()
    if kind == "multipart/encrypted":
        raise letters.locked()
    if kind in _SEALED or (not part.is_multipart() and _filename(part).lower() == "smime.p7m"):
        _gather_sealed(part, letter)
    elif kind in ("message/rfc822", "message/global") and part.is_multipart():
        letter.attachments += (_attached_letter(part, inner) for inner in _children(part))
    elif kind == "multipart/alternative" and part.is_multipart():
        _gather_alternatives(part, letter)
    elif part.get_content_maintype() == "message" and part.is_multipart():
        # A report on delivery consists of headers.
        lines = (f"{name}: {_decoded(value, part)}" for inner in _children(part) for name, value in inner.raw_items())
        letter.bodies.append([Body("text", "\n".join(lines))])
    elif part.is_multipart():
        for child in _children(part):
            _gather(child, letter)
    elif kind not in _SIGNATURES:
        _gather_leaf(part, letter)
    if any(isinstance(defect, _LOSSES) for defect in part.defects):
        letter.faults.append(_DAMAGED)


def _gather_sealed(part: Message, letter: Letter) -> None:
    """An opaque signature holds the message's own parts, or else one file."""
    data = part.get_payload(decode=True)
    assert isinstance(data, bytes)
    content = wrappings.signed_content(data)
    if content is None and not re.search("signed-data|certs-only", str(part.get("Content-Type"))):
        raise letters.locked()
    if content and _HEADER.match(content):
        _gather(email.parser.BytesParser().parsebytes(content), letter)
    else:
        letter.attachments.append(Attachment(_filename(part).removesuffix(".p7m"), content or data))


def _gather_alternatives(part: Message, letter: Letter) -> None:
    """The last version is the richest. Where it is in one piece, the others stand by in case it has no text."""
    versions = []
    for child in reversed(_children(part)):
        version = Letter()
        _gather(child, version)
        letter.attachments += version.attachments
        letter.faults += version.faults
        if version.bodies:
            versions.append(version.bodies)
    if all(len(pieces) == 1 for pieces in versions):
        letter.bodies.append([body for pieces in versions for body in pieces[0]])
    else:
        letter.bodies += versions[0]


def _gather_leaf(part: Message, letter: Letter) -> None:
    if encoding := re.search(r"[\w-]+", str(part.get("Content-Transfer-Encoding", ""))):
        # The parser leaves the part encoded if so much as a space follows the name.
        part.replace_header("Content-Transfer-Encoding", encoding[0])
        if encoding[0].lower() == "base64":
            # Some gateways pad lines with spaces, which the parser would report as damage.
            part.set_payload("".join(str(part.get_payload()).split()))
    data = part.get_payload(decode=True)
    assert isinstance(data, bytes)
    kind, name = part.get_content_type(), _filename(part)
    is_text = kind in ("text/plain", "text/html") or kind.startswith("multipart/")
    if is_text and not name and part.get_content_disposition() != "attachment":
        decoded = decode_as(data, part.get_content_charset())
        letter.faults += (notice.message for notice in decoded.notices)
        if decoded.text.strip():
            letter.bodies.append([Body("html" if kind == "text/html" else "text", _unwrapped(decoded.text, part))])
    else:
        name = name or f"Unnamed attachment{mimetypes.guess_extension(kind) or ''}"
        if part.get_content_maintype() == "text":
            data = _in_utf8(data, part.get_content_charset())
        letter.attachments.append(Attachment(name, data, str(part.get("Content-ID", "")).strip("<> ")))


def _in_utf8(data: bytes, charset: str | None) -> bytes:
    """An attachment's reader sees only its bytes, and would have to guess the character set that the message names."""
    if data and charset and charset not in ("us-ascii", "utf-8"):
        decoded = decode_as(data, charset)
        if not decoded.notices:
            return codecs.BOM_UTF8 + decoded.text.lstrip("\ufeff").encode(errors="replace")
    return data


def _unwrapped(text: str, part: Message) -> str:
    """In flowed text, a line that ends in a space goes on in the next, and that space may lie within a word."""
    if str(part.get_param("format")).lower() != "flowed":
        return text
    drops_space = str(part.get_param("delsp")).lower() == "yes"
    pieces: list[str] = []
    open_depth = None
    for line in text.split("\n"):
        depth = len(line) - len(line.lstrip(">"))
        words = line[depth:].removeprefix(" ")
        if depth != open_depth or words in ("", "-- "):
            pieces.append(f"\n{'>' * depth} " if depth else "\n")
        goes_on = words.endswith(" ") and words != "-- " and not words.isspace()
        pieces.append(words[:-1] if goes_on and drops_space else words)
        open_depth = depth if goes_on else None
    return "".join(pieces)[1:]


def _attached_letter(part: Message, inner: Message) -> AttachedLetter | Attachment:
    name = _filename(part) or _header(inner, "Subject") or "Attached message"
    if str(part.get("Content-Transfer-Encoding")).strip().lower() == "base64" and not inner.keys():
        # The standard forbids this, so the parser does not expect it, but some programs do it.
        with suppress(ValueError):
            return Attachment(name, base64.b64decode(str(inner.get_payload())))
    return AttachedLetter(name, partial(_letter, inner))


def _filename(part: Message) -> str:
    headers = Message()
    for label in ("Content-Disposition", "Content-Type"):
        headers[label] = _header(part, label)
    name = headers.get_param("filename", header="Content-Disposition") or headers.get_param("name") or ""
    if isinstance(name, tuple):
        charset, _, escaped = name
        return decode_as(escaped.encode("latin-1", "replace"), charset).text.strip()
    return name.strip()


def _children(part: Message) -> list[Message]:
    return [child for child in part.get_payload() if isinstance(child, Message)]
