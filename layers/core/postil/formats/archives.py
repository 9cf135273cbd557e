"""Reads a ZIP's directory and its members. A member's name is only ever text, and never a path on disk."""

import re
import shutil
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import chardet

from postil.errors import UnsupportedFormat
from postil.formats.assembly import clean
from postil.formats.containers import OFFICE_METHODS, locked, zip_damage_reported

_IS_LOCKED = 0x1
_IS_UTF8 = 0x800
_UNICODE_PATH_FIELD = 0x7075
# Windows packs names in its DOS code page, and does not say which that is.
# The specification's default is 437, whose accented letters 850 has in the same places.
_WESTERN = "cp850"
_LATIN_PAGES = (_WESTERN, "cp852", "cp1252")
_CODE_PAGES = (*_LATIN_PAGES, "cp866", "cp932", "gb18030", "cp949", "big5hkscs")
_PIECE_BYTES = 1024 * 1024


@dataclass(frozen=True)
class ArchiveEntry:
    index: int
    """Its place in the directory. Names need not be unique."""
    parts: tuple[str, ...]
    size_bytes: int
    """No more than this is ever read or written for it, whatever its data would unpack to."""
    is_link: bool


def entries_of(archive: zipfile.ZipFile) -> list[ArchiveEntry]:
    """Without the folders. Raises if any is locked."""
    infos = archive.infolist()
    if any(info.flag_bits & _IS_LOCKED for info in infos):
        raise locked()
    entries = []
    for index, (info, name) in enumerate(zip(infos, _names_of(infos), strict=True)):
        name = unicodedata.normalize("NFC", " ".join(clean(name).splitlines())).replace("\\", "/")
        if name.endswith("/"):
            continue
        parts = tuple(part for part in name.split("/") if part.strip() not in ("", ".", ".."))
        size_bytes = max(info.file_size, info.compress_size)
        entries.append(ArchiveEntry(index, parts or ("untitled",), size_bytes, stat.S_ISLNK(info.external_attr >> 16)))
    return entries


@contextmanager
def opened_member(archive: zipfile.ZipFile, index: int) -> Iterator[IO[bytes]]:
    """Read it in pieces: only then does `zipfile` stop at the size that the directory states."""
    info = archive.infolist()[index]
    if info.compress_type not in OFFICE_METHODS:
        method = zipfile.compressor_names.get(info.compress_type, "an unknown method")  # type: ignore[attr-defined]
        raise UnsupportedFormat(f"The file is packed by {method}. Pack the archive again by Deflate, the usual method.")
    with zip_damage_reported(), archive.open(info) as file:
        yield file


def unpack(archive: zipfile.ZipFile, index: int, destination: Path) -> None:
    with opened_member(archive, index) as member, destination.open("wb") as file:
        shutil.copyfileobj(member, file, _PIECE_BYTES)


def is_corpus_export(archive: zipfile.ZipFile, entry: ArchiveEntry) -> bool:
    """Whether this entry is the `data.json` of an OpenContracts export."""
    if entry.parts != ("data.json",):
        return False
    key = b'"annotated_docs"'
    with opened_member(archive, entry.index) as member:
        text = b""
        while piece := member.read(_PIECE_BYTES):
            text = text[-len(key) :] + piece
            if key in text:
                return True
    return False


def _names_of(infos: list[zipfile.ZipInfo]) -> list[str]:
    """One name tells little of its encoding, so that is judged from all that state none."""
    names = list(map(_name_of, infos))
    unknown = dict.fromkeys(part for name in names if isinstance(name, bytes) for part in name.split(b"/"))
    sample = b"\n".join(part for part in unknown if re.search(rb"[\x80-\xff]", part))
    guess = chardet.detect(
        sample,
        include_encodings=_LATIN_PAGES if _reads_as_latin(sample) else _CODE_PAGES,
        no_match_encoding=_WESTERN,
        empty_input_encoding=_WESTERN,
        compat_names=False,
    )
    encoding = guess["encoding"] or _WESTERN
    return [name if isinstance(name, str) else name.decode(encoding, "replace") for name in names]


def _reads_as_latin(names: bytes) -> bool:
    """Whether the default gives words. A few accents are too little for statistics, which see other scripts in them."""
    words = [word for word in re.findall(rb"[A-Za-z\x80-\xff]+", names) if not word.isascii()]
    return 2 * sum(map(_is_latin_word, words)) > len(words)


def _is_latin_word(raw: bytes) -> bool:
    word = raw.decode(_WESTERN)
    has_usual_case = word.islower() or word.istitle() or word.isupper()
    return word.isalpha() and has_usual_case and 2 * sum(map(str.isascii, word)) >= len(word)


def _name_of(info: zipfile.ZipInfo) -> str | bytes:
    """Bytes, if the name is in a legacy encoding."""
    if info.flag_bits & _IS_UTF8:
        return info.orig_filename
    raw = info.orig_filename.encode("cp437")
    try:
        # macOS and Linux write UTF-8 without saying so.
        return (_unicode_path(info.extra, raw) or raw).decode()
    except UnicodeDecodeError:
        return raw


def _unicode_path(extra: bytes, raw_name: bytes) -> bytes | None:
    """The name in UTF-8 that WinZip and Info-ZIP put beside a legacy one, with the checksum of that."""
    while len(extra) >= 4:
        kind, length = int.from_bytes(extra[:2], "little"), int.from_bytes(extra[2:4], "little")
        field, extra = extra[4 : 4 + length], extra[4 + length :]
        if kind == _UNICODE_PATH_FIELD and int.from_bytes(field[1:5], "little") == zlib.crc32(raw_name):
            return field[5:]
    return None
