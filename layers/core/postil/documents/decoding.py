"""Bytes to text, whatever the encoding and the line ends."""

import codecs
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

from postil.documents.model import Notice

_BOMS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
# Browsers read these labels as their Windows supersets, and so pages rely on that.
_SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "tis-620": "cp874",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "big5": "cp950",
}
# The legacy encodings in use, the likeliest first, each with the letters beyond ASCII that its languages use most.
# A detector weighs whole texts, and errs on a table with a few accented names; these settle such cases.
_WESTERN = ["àâçéèêëîïôùûœ", "äöüßé", "áéíóúñü", "ãõáâàçéêíóôú", "àèéìòù", "åäöé", "æøåé", "áðéíóúýþæö", "àçèéíïòóúü"]
_CENTRAL = ["ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áäčďéíĺľňóôŕšťúýž", "áéíóöőúüű", "čćđšž", "ăâîşţ"]
_CYRILLIC = ["оеаинтсрвлкмдпуяыьгзбчйі"]
_ALPHABETS = {
    "cp1252": _WESTERN,
    "cp1250": _CENTRAL,
    "cp1251": _CYRILLIC,
    "iso8859-2": _CENTRAL,
    "cp1254": ["çğıi̇öşüâ"],
    "cp1257": ["ąčęėįšųūž", "āčēģīķļņšūž"],
    "koi8-r": _CYRILLIC,
    "cp1253": ["αοιετσνηυρπκμλωςάέίόήύδγ"],
    "cp1255": ["יוהלאמרתבשנעםדחקכפ"],
    "cp1256": ["اليمونرتبةعدسفهكقأحج"],
    "mac-roman": _WESTERN,
    "cp850": _WESTERN,
    "cp866": _CYRILLIC,
    "iso8859-5": _CYRILLIC,
}
_ASIAN = ["cp932", "gb18030", "cp949", "cp950", "euc_jp", "cp874"]
_USUAL_SIGNS = "‘’“”„–—…•€£°§©®™«»¿¡·\xa0½¼¾²³×±µ№،ºª"
_SAMPLE_BYTES = 32 * 1024
_LINE_END = re.compile("\r\r\n|\r\n?|[\x0b\x85\u2028]")
_NEAR_HIGH_BYTES = re.compile(rb"[^\n\r\x80-\xff]{0,24}[\x80-\xff][^\n\r]{0,400}")


@dataclass(frozen=True)
class Decoded:
    text: str
    notices: list[Notice]


def decode(data: bytes, declared: str | None = None) -> Decoded:
    """`declared` is the encoding that the file claims; its bytes overrule it."""
    encoding = _encoding(data[:4096], [data], declared)
    text = data.decode(encoding, "replace")
    if encoding.startswith("utf-8") and "\ufffd" in text:
        text = data.decode(encoding, MIXED)
    text = _LINE_END.sub("\n", text.replace("\0", ""))
    return Decoded(re.sub("[\f\u2029]", "\n\n", text), damage(text.count("\ufffd")))


def encoding_of(path: Path) -> str:
    """For a file that is to be streamed. Open it with `errors=MIXED`."""
    with path.open("rb") as file:
        head = file.read(4096)
        file.seek(0)
        return _encoding(head, iter(partial(file.read, 1 << 20), b""), None)


def damage(characters: int) -> list[Notice]:
    message = f"{characters:,} of the characters could not be decoded, and show as \ufffd. Save the file as UTF-8."
    return [Notice(message)] if characters else []


def unicode_encoding(head: bytes) -> str | None:
    """The encoding that a byte order mark shows, or that of UTF-16 and UTF-32 text without one."""
    for mark, encoding in _BOMS:
        if head.startswith(mark):
            return encoding
    if b"\0" not in head:
        return None
    for encoding, width in (("utf-32-le", 4), ("utf-32-be", 4), ("utf-16-le", 2), ("utf-16-be", 2)):
        text = head[: min(len(head), 4096) // width * width].decode(encoding, "replace").rstrip("\0")
        plain = sum(" " <= char <= "~" or char in "\t\r\n" for char in text)
        odd = sum(char == "\ufffd" or not (char.isprintable() or char.isspace()) for char in text)
        if plain > max(1, len(text) / 12) and odd <= len(text) / 50:
            # Read with the wrong byte order, or from single bytes, ASCII turns into rare ideographs.
            paired = sum(char > "\u2000" and f"{char}".encode("utf-16-le").isascii() for char in text)
            if paired < len(text) / 2:
                return encoding
    return None


def _stray_bytes(error: UnicodeError) -> tuple[str, int]:
    """Within UTF-8, a stray byte was most likely pasted from a Windows file; a lone surrogate stands for nothing."""
    assert isinstance(error, UnicodeDecodeError)
    if error.encoding != "utf-8":
        return "\ufffd", error.end
    if re.match(rb"\xed[\xa0-\xbf][\x80-\xbf]", error.object[error.start : error.start + 3]):
        return "", error.start + 3
    stray = error.object[error.start : error.end]
    return (stray.decode("cp1252", "replace") if len(stray) == 1 else "\ufffd"), error.end


MIXED = "postil-mixed"
codecs.register_error(MIXED, _stray_bytes)


def _encoding(head: bytes, pieces: Iterable[bytes], declared: str | None) -> str:
    if marked := unicode_encoding(head):
        return marked
    if re.search(rb"\x1b\$[B@]", head) and head.isascii():
        return "iso2022_jp"
    sample = _sample(pieces)
    text = re.sub(rb"\xed[\xa0-\xbf][\x80-\xbf]", b"", sample).decode("utf-8", "replace")
    broken = text.count("\ufffd") - sample.count("\ufffd".encode())
    beyond_ascii = sum(char > "\x7f" for char in text)
    # By chance, half of an Asian text's bytes may pass for UTF-8.
    is_asian = broken > beyond_ascii / 5 and max(score for _, score in _asian_scores(sample)) > 0.9
    if beyond_ascii >= 2 * broken and not is_asian:
        return "utf-8"
    return _known(declared, sample) or _guess(sample)


def _sample(pieces: Iterable[bytes]) -> bytes:
    """The stretches that hold more than ASCII, wherever in the file they are."""
    sample = bytearray()
    for piece in pieces:
        at = 0
        while len(sample) < _SAMPLE_BYTES and (high := re.compile(rb"[\x80-\xff]").search(piece, at)):
            found = _NEAR_HIGH_BYTES.search(piece, max(at, high.start() - 24))
            assert found
            # Up to the next ASCII separator, so that no character is cut in two.
            end = re.compile(rb"[\0-/]|\Z").search(piece, found.end())
            assert end
            at = end.start()
            sample += piece[found.start() : min(at, found.start() + _SAMPLE_BYTES)] + b"\n"
        if len(sample) >= _SAMPLE_BYTES:
            break
    return bytes(sample)


def _known(label: str | None, sample: bytes) -> str | None:
    try:
        name = codecs.lookup(re.sub(r"^x-|-i$", "", (label or "").lower()).replace("windows-874", "cp874")).name
        name = _SUPERSETS.get(name, name)
        fits = b"<a>".decode(name) == "<a>" and sample.decode(name, "replace").count("\ufffd") <= len(sample) / 200
    except (LookupError, ValueError):
        return None
    # Editors stamp Latin-1 on pages in any script.
    doubtful = name == "cp1252" and fits and _fit(sample, name) < 0.6
    return name if fits and not doubtful and not name.startswith("utf") else None


def _guess(sample: bytes) -> str:
    import charset_normalizer

    scores = {encoding: _fit(sample, encoding) - rank / 500 for rank, encoding in enumerate(_ALPHABETS)}
    scores |= dict(_asian_scores(sample))
    best = max(scores, key=lambda encoding: scores[encoding])
    if scores[best] >= 0.6:
        return best
    guess = charset_normalizer.from_bytes(sample, cp_isolation=[*_ALPHABETS, *_ASIAN]).best()
    return guess.encoding if guess and (scores[best] < 0.3 or guess.encoding in _ASIAN) else best


def _fit(sample: bytes, encoding: str) -> float:
    """The share of the characters beyond ASCII that are usual in one of the encoding's languages, and in place."""
    text = f" {sample[:8192].decode(encoding, 'replace')} "
    latin = _ALPHABETS[encoding][0][0] < "\u0370"
    letters: list[str] = []
    total = signs = 0
    for (before, char), after in zip(pairwise(text), text[2:], strict=False):
        if char < "\x80":
            continue
        total += 1
        if char in _USUAL_SIGNS:
            signs += char in "’–—…\xa0·" or not (before.isalpha() and after.isalpha())
        elif not (char.isupper() and before.islower()):
            beside_ascii = any(other.isascii() and other.isalpha() for other in (before, after))
            in_a_run = min(before, after) > "\x7f"
            if not (in_a_run if latin else beside_ascii or max(before, after) < "\x80"):
                letters.append(char)
    # Encodings of one script differ mostly in case, and capitals are the rarer.
    weights = [(char.lower()[0], 0.9 if char.isupper() else 1) for char in letters]
    usual = max(sum(weight for char, weight in weights if char in alphabet) for alphabet in _ALPHABETS[encoding])
    # A list of names mixes languages.
    known = "".join(_ALPHABETS[encoding])
    return (signs + 0.25 * usual + 0.75 * sum(weight for char, weight in weights if char in known)) / max(total, 1)


def _asian_scores(sample: bytes) -> Iterator[tuple[str, float]]:
    """Each standard puts its commonest characters in a first level, where text in another encoding seldom falls."""
    common = {
        "cp932": (b"\x81\x40", b"\x98\x72"),
        "cp949": (b"\xb0\xa1", b"\xc8\xfe"),
        "gb18030": (b"\xb0\xa1", b"\xd7\xf9"),
        "euc_jp": (b"\xa4\xa1", b"\xcf\xd3"),
        "cp950": (b"\xa4\x40", b"\xc6\x7e"),
    }
    for rank, (encoding, (first, last)) in enumerate(common.items()):
        text = f" {sample[:8192].decode(encoding, 'replace')} "
        total = usual = 0
        for (before, char), after in zip(pairwise(text), text[2:], strict=False):
            if char < "\x80":
                continue
            total += 1
            code = char.encode(encoding, "ignore")
            stray = max(before, after) < "\x80" and (before.isalpha() or after.isalpha())
            extended = encoding in ("cp949", "gb18030") and code[1:] < b"\xa1"
            sign = unicodedata.category(char)[0] in "PZ" or "\uff01" <= char <= "\uff5e"
            usual += len(code) == 2 and not stray and (sign or (first <= code <= last and not extended))
        yield encoding, usual / max(total, 1) - 0.01 - rank / 500
