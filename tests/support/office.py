"""Office files for tests: made by the usual libraries, then edited where those cannot write a feature."""

import datetime
import io
import zipfile

import docx
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont
import pptx
import xlsxwriter

TRANSITIONAL = "http://schemas.openxmlformats.org"
RELATIONSHIPS = f"{TRANSITIONAL}/officeDocument/2006/relationships"
NAMESPACES = (
    f'xmlns:w="{TRANSITIONAL}/wordprocessingml/2006/main" xmlns:a="{TRANSITIONAL}/drawingml/2006/main" '
    f'xmlns:m="{TRANSITIONAL}/officeDocument/2006/math" xmlns:mc="{TRANSITIONAL}/markup-compatibility/2006" '
    f'xmlns:dgm="{TRANSITIONAL}/drawingml/2006/diagram" xmlns:r="{RELATIONSHIPS}" '
    'xmlns:v="urn:schemas-microsoft-com:vml"'
)


def unpack(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def pack(parts, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in parts.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return file.getvalue()


def edit(data, part, old, new):
    parts = unpack(data)
    assert old.encode() in parts[part]
    return pack(parts | {part: parts[part].replace(old.encode(), new.encode(), 1)})


def attach(data, source, kind, name, content):
    """Adds a part beside `source`, which refers to it by the id `name`."""
    folder, _, file = source.rpartition("/")
    link = f'<Relationship Id="{name}" Type="{RELATIONSHIPS}/{kind}" Target="{name}"/></Relationships>'
    linked = edit(data, f"{folder}/_rels/{file}.rels", "</Relationships>", link)
    return pack(unpack(linked) | {f"{folder}/{name}": content})


def strict(data):
    """The same file in the namespaces of Strict OOXML."""
    parts = unpack(data)
    for family in ("wordprocessingml", "spreadsheetml", "presentationml", "drawingml", "officeDocument"):
        old, new = f"{TRANSITIONAL}/{family}/2006/", f"http://purl.oclc.org/ooxml/{family}/"
        parts = {name: content.replace(old.encode(), new.encode()) for name, content in parts.items()}
    return pack(parts)


def word(fill):
    return _saved(docx.Document(), fill)


def word_xml(body, **parts):
    """A document with this body, and parts such as `footnotes` or `numbering` given as their inner XML."""
    files = unpack(word(lambda document: None))
    files["word/document.xml"] = f"<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>"
    data = pack(files)
    for kind, inner in parts.items():
        content = f"<w:{kind} {NAMESPACES}>{inner}</w:{kind}>"
        if f"word/{kind}.xml" in files:
            data = pack(unpack(data) | {f"word/{kind}.xml": content})
        else:
            data = attach(data, "word/document.xml", kind, f"{kind}.xml", content)
    return data


def slides(fill):
    return _saved(pptx.Presentation(), fill)


def workbook(fill, **options):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, options) as book:
        book.set_properties({"created": datetime.datetime(2024, 1, 1)})
        fill(book)
    return file.getvalue()


def sheet(rows):
    def fill(book):
        added = book.add_worksheet("Data")
        for number, row in enumerate(rows):
            added.write_row(number, 0, row)

    return workbook(fill)


def sign(text):
    """A PNG of these words."""
    image = PIL.Image.new("RGB", (700, 160), "white")
    PIL.ImageDraw.Draw(image).text((30, 50), text, "black", PIL.ImageFont.load_default(48))
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def _saved(document, fill):
    fill(document)
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()
