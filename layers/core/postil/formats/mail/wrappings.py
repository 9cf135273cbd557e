"""Takes a message's content out of what wraps it: an opaque signature, winmail.dat or uuencode."""

import binascii
import re
from contextlib import suppress

from asn1crypto import cms

from postil.errors import Unreadable
from postil.formats.mail import letter as letters
from postil.formats.mail import tnef
from postil.formats.mail.letter import Attachment, Letter

_UUENCODED = re.compile(r"(?m)^begin [0-7]{3,4} (.++)\n((?:[ -`]*+\n)++)end[ \t]*$")
_ENCRYPTED = ("enveloped_data", "authenticated_enveloped_data", "encrypted_data")


def signed_content(data: bytes) -> bytes | None:
    """What an S/MIME signature encloses, if anything. The signature is not checked."""
    with suppress(ValueError, TypeError, KeyError):
        envelope = cms.ContentInfo.load(data)
        if envelope["content_type"].native in _ENCRYPTED:
            raise letters.locked()
        content = envelope["content"]["encap_content_info"]["content"].native
        return content if isinstance(content, bytes) else None
    return None


def unwrap(letter: Letter) -> None:
    """Makes what winmail.dat and uuencoded lines hold into the letter's own text and attachments."""
    attachments, letter.attachments = letter.attachments, []
    for body in (body for versions in letter.bodies for body in versions):
        if body.kind == "text" and isinstance(body.content, str):
            body.content = _UUENCODED.sub(lambda found: _take_uuencoded(found, attachments), body.content)
    for attachment in attachments:
        if isinstance(attachment, Attachment) and attachment.data and attachment.data.startswith(tnef.SIGNATURE):
            _take_tnef(attachment.name, attachment.data, letter)
        else:
            letter.attachments.append(attachment)


def _take_tnef(name: str, data: bytes, letter: Letter) -> None:
    try:
        inner = tnef.parse(data)
    except Unreadable as error:
        letter.faults.append(f"What {name} holds was not read. {error.message}")
        return
    letter.bodies += inner.bodies
    letter.attachments += inner.attachments


def _take_uuencoded(found: re.Match[str], attachments: list[Attachment | letters.AttachedLetter]) -> str:
    """Returns what stays in the text."""
    data = bytearray()
    for line in filter(None, found[2].split("\n")):
        # A line begins with the count of its bytes. Some encoders add a character after them.
        count = (ord(line[0]) - ord(" ")) % 64
        data += binascii.a2b_uu(line[: 1 + (4 * count + 2) // 3])
    attachments.append(Attachment(found[1].strip(), bytes(data)))
    return ""
