"""Decodes the text of mail, which names its own character set."""

import codecs
from contextlib import suppress

import webencodings
from oxmsg.domain.encodings import encoding_from_codepage
from oxmsg.domain.model import UnrecognizedCodePageError, UnsupportedEncodingError

from postil.formats.decoding import Decoded, Encoding, decode

# Python's codecs of these names lack characters that browsers and mail programs take them to have.
_SUPERSETS = {"gbk": "gb18030", "euc_jp": "euc_jis_2004", "iso2022_jp": "iso2022_jp_ext"}


def decode_as(data: bytes, charset: str | None) -> Decoded:
    """Subjects, names and bodies all come through here. A byte that does not fit costs one character."""
    codec = _codec(charset) if charset else None
    if codec is None or is_utf8_beyond_ascii(data):
        return decode(data)
    text, _ = webencodings.decode(data, webencodings.Encoding(codec.name, codec))
    notices = Encoding(codec.name, is_doubtful=False).notices(text.count("\ufffd"))
    return Decoded(text.replace("\r\n", "\n").replace("\r", "\n"), notices)


def of_code_page(number: int | None) -> str | None:
    """The character set that Windows knows by this number."""
    with suppress(UnrecognizedCodePageError, UnsupportedEncodingError):
        return encoding_from_codepage(number) if number else None
    return None


def is_utf8_beyond_ascii(data: bytes) -> bool:
    """A file that was saved again from an editor still names the character set that it first had."""
    return not data.isascii() and data.decode(errors="ignore").encode() == data


def _codec(label: str) -> codecs.CodecInfo | None:
    """None for a name that is unknown, and for ASCII, which programs write when they know no better."""
    with suppress(LookupError, ValueError):
        label = codecs.lookup(label).name.replace("_", "-")
    if label == "ascii":
        return None
    with suppress(LookupError, ValueError):
        known = webencodings.lookup(label)
        # Browsers have given up some character sets that mail still uses, such as UTF-7 and ISO-2022-KR.
        name = known.codec_info.name if known and known.name != "replacement" else label
        # This fails for Python's codecs that are no character sets, such as zlib.
        b"\xff".decode(name, "replace")
        return codecs.lookup(_SUPERSETS.get(codecs.lookup(name).name, name))
    return None
