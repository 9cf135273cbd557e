"""Small files of the formats that no library of ours writes."""

import base64
import gzip
import json
import struct
from email.message import EmailMessage
from pathlib import Path

from tests.support import office

FILES = Path(__file__).parent.parent / "formats" / "files"
_END, _FREE = 0xFFFFFFFE, 0xFFFFFFFF


def saved(name):
    """One of the files that scripts/make_fixtures.py wrote."""
    return gzip.decompress((FILES / f"{name}.gz").read_bytes())


def epub(*chapters, **parts):
    names = [f"chapter{number}" for number in range(len(chapters))]
    items = "".join(f'<item id="{name}" href="{name}.xhtml" media-type="application/xhtml+xml"/>' for name in names)
    spine = "".join(f'<itemref idref="{name}"/>' for name in names)
    files = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>'
        '<rootfile full-path="book/book.opf" media-type="application/oebps-package+xml"/></rootfiles></container>',
        "book/book.opf": '<package xmlns="http://www.idpf.org/2007/opf" version="3.0"><metadata/>'
        f"<manifest>{items}</manifest><spine>{spine}</spine></package>",
    }
    for name, body in zip(names, chapters, strict=True):
        files[f"book/{name}.xhtml"] = f'<html xmlns="http://www.w3.org/1999/xhtml"><body>{body}</body></html>'
    return office.pack(files | parts)


def opendocument(kind, body):
    """`kind` is text, spreadsheet or presentation."""
    names = {"office": "office", "text": "text", "table": "table", "draw": "drawing"}
    spaces = " ".join(f'xmlns:{short}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for short, n in names.items())
    content = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    return office.pack(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "content.xml": f"<office:document-content {spaces}>{content}</office:document-content>",
            "META-INF/manifest.xml": '<m:manifest xmlns:m="urn:oasis:names:tc:opendocument:xmlns:manifest:1.0">'
            f'<m:file-entry m:full-path="/" m:media-type="application/vnd.oasis.opendocument.{kind}"/>'
            '<m:file-entry m:full-path="content.xml" m:media-type="text/xml"/></m:manifest>',
        }
    )


def xlsb(sheets, hidden_sheets=(), hidden_rows=()):
    """`sheets` has rows by name. A cell is a text, a number, or a number and its style: 1 a date, 2 a postcode."""
    listing, links, parts = b"", "", {}
    for number, (name, rows) in enumerate(sheets.items(), 1):
        listing += _record(156, struct.pack("<II", name in hidden_sheets, number) + _wide(f"s{number}") + _wide(name))
        links += _link(f"s{number}", "worksheet", f"worksheets/sheet{number}.bin")
        records = []
        for down, row in enumerate(rows):
            records.append(_record(0, struct.pack("<IIHBBBI", down, 0, 300, 0, 16 * (down in hidden_rows), 0, 0)))
            records += (_cell(across, value) for across, value in enumerate(row))
        cells = _record(145) + b"".join(records) + _record(146)
        parts[f"xl/worksheets/sheet{number}.bin"] = _record(129) + cells + _record(130)
    codes = _record(615, struct.pack("<I", 1)) + _record(44, struct.pack("<H", 164) + _wide("00000")) + _record(616)
    styles = b"".join(_record(47, struct.pack("<HH12x", 0, code)) for code in (0, 14, 164))
    relationships = (
        '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{}</Relationships>'
    )
    parts |= {
        "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>',
        "_rels/.rels": relationships.format(_link("book", "officeDocument", "xl/workbook.bin")),
        "xl/_rels/workbook.bin.rels": relationships.format(links + _link("styles", "styles", "styles.bin")),
        "xl/workbook.bin": _record(131) + _record(143) + listing + _record(144) + _record(132),
        "xl/styles.bin": _record(278)
        + codes
        + _record(617, struct.pack("<I", 3))
        + styles
        + _record(618)
        + _record(279),
    }
    return office.pack(parts)


def _link(name, kind, target):
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    return f'<Relationship Id="{name}" Type="{kinds}/{kind}" Target="{target}"/>'


def _cell(column, value):
    if isinstance(value, str):
        return _record(6, struct.pack("<II", column, 0) + _wide(value))
    number, style = value if isinstance(value, tuple) else (value, 0)
    return _record(5, struct.pack("<IId", column, style, number))


def _wide(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def _record(kind, body=b""):
    def number(value):
        return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + number(value >> 7)

    return number(kind) + number(len(body)) + body


def mail(text="The kiln is lit.", subject="Firing", html=None, attached=None):
    """`attached` has, by name, bytes or another message."""
    message = EmailMessage()
    message["Subject"] = subject
    message["From"] = "Zoë Park <zoe@example.org>"
    message["To"] = "Bo <bo@example.org>"
    message["Cc"] = "ann@example.org"
    message["Date"] = "Tue, 05 Mar 2024 09:30:00 +0100"
    message.set_content(text, cte="base64")
    if html:
        message.add_alternative(html, subtype="html", cte="quoted-printable")
    for name, content in (attached or {}).items():
        kind = {"maintype": "application", "subtype": "octet-stream"} if isinstance(content, bytes) else {}
        message.add_attachment(content, filename=name, **kind)
    for number, part in enumerate(message.walk()):
        if part.get_content_maintype() == "multipart":
            part.set_boundary(f"part{number}of{sum(1 for _ in message.walk())}-{subject.encode().hex()[:20]}")
    return message


def outlook(text="The kiln is lit.", subject="Firing", attached=None, more=None, is_attached=False):
    """The streams of an Outlook message, for `compound`. `attached` has, by name, bytes or such streams."""
    sent = struct.pack("<HHIQ", 0x40, 0x39, 6, 133_541_010_000_000_000)
    values = {0x37: subject, 0x1000: text, 0xC1A: "Zoë Park", 0xC1F: "zoe@example.org"} | (more or {})
    streams = _properties(values, bytes(24 if is_attached else 32) + sent)
    for number, (name, address) in enumerate([("Bo", "bo@example.org"), ("", "ann@example.org")]):
        kind = struct.pack("<HHIQ", 3, 0xC15, 6, number + 1)
        streams[f"__recip_version1.0_#{number:08X}"] = _properties({0x3001: name, 0x39FE: address}, bytes(8) + kind)
    for number, (name, content) in enumerate((attached or {}).items()):
        held = "__substg1.0_37010102" if isinstance(content, bytes) else "__substg1.0_3701000D"
        streams[f"__attach_version1.0_#{number:08X}"] = _properties({0x3707: name}, bytes(8)) | {held: content}
    return streams


def _properties(values, listing):
    streams = {"__properties_version1.0": listing}
    for number, value in values.items():
        if isinstance(value, bytes):
            streams[f"__substg1.0_{number:04X}0102"] = value
        elif value:
            streams[f"__substg1.0_{number:04X}001F"] = value.encode("utf-16-le")
    return streams


def compound(streams):
    """A compound file of up to 400 MB. A dictionary among the streams is a folder."""
    sectors, table, small, small_table, entries = bytearray(), [], bytearray(), [], []

    def store(data, space, links, size):
        first, count = len(links), -(-len(data) // size)
        space += data.ljust(count * size, b"\0")
        links += [*range(first + 1, first + count), _END][:count]
        return first if count else _END

    def enter(name, content):
        entry = {"name": name, "kind": 1, "next": _FREE, "child": _FREE, "start": 0, "size": 0}
        entries.append(entry)
        if isinstance(content, dict):
            previous, link = entry, "child"
            for child in sorted(content, key=lambda each: (len(each), each.upper())):
                previous[link] = len(entries)
                previous, link = enter(child, content[child]), "next"
        else:
            place = (small, small_table, 64) if len(content) < 4096 else (sectors, table, 4096)
            entry.update(kind=2, start=store(content, *place), size=len(content))
        return entry

    def packed(numbers):
        return struct.pack(f"<{len(numbers)}I", *numbers) + b"\xff" * (-4 * len(numbers) % 4096)

    enter("Root Entry", streams).update(kind=5, start=store(bytes(small), sectors, table, 4096), size=len(small))
    directory = b""
    for entry in entries:
        name = f"{entry['name']}\0".encode("utf-16-le")
        links = (_FREE, entry["next"], entry["child"])
        directory += struct.pack(
            "<64sHBB3I36xIQ", name, len(name), entry["kind"], 1, *links, entry["start"], entry["size"]
        )
    directory_at = store(directory, sectors, table, 4096)
    small_table_at = store(packed(small_table), sectors, table, 4096)
    table_sectors = list(range(len(table), len(table) + len(table) // 1023 + 1))
    table += [0xFFFFFFFD] * len(table_sectors)
    counts = (-(-len(directory) // 4096), len(table_sectors), directory_at, 0, 4096)
    rest = (small_table_at, len(packed(small_table)) // 4096, _END, 0)
    header = struct.pack("<8s16x5H6x9I", bytes.fromhex("d0cf11e0a1b11ae1"), 62, 4, 0xFFFE, 12, 6, *counts, *rest)
    return (header + packed(table_sectors)[:436]).ljust(4096, b"\0") + sectors + packed(table)


def notebook(*cells):
    """A cell is Markdown, or a list of its code and its outputs."""

    def cell(content):
        if isinstance(content, str):
            return {"cell_type": "markdown", "source": content.splitlines(keepends=True)}
        return {"cell_type": "code", "source": content[0], "outputs": content[1:]}

    metadata = {"language_info": {"name": "python"}}
    return json.dumps({"cells": list(map(cell, cells)), "metadata": metadata, "nbformat": 4}, indent=1).encode()


def encoded(data):
    return base64.b64encode(data).decode()
