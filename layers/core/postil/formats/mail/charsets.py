"""Decodes the text of mail, which names its own character set."""

from contextlib import suppress

from postil.formats.decoding import Decoded, decode

# Mail programs write these names and mean Windows' superset, with its curly quotation marks.
_MEANT = {"iso-8859-1": "cp1252", "iso8859_1": "cp1252", "latin-1": "cp1252"}


def decode_as(data: bytes, charset: str | None) -> Decoded:
    """A name that is missing, unknown or at odds with the bytes is ignored."""
    if charset and not is_utf8_beyond_ascii(data):
        with suppress(LookupError, ValueError):
            return Decoded("\n".join(data.decode(_MEANT.get(charset, charset)).splitlines()), [])
    return decode(data)


def is_utf8_beyond_ascii(data: bytes) -> bool:
    """A file that was saved again from an editor still names the character set that it first had."""
    return not data.isascii() and data.decode(errors="ignore").encode() == data
