"""Writes the files in tests/formats/files, whose formats no Python library can write.

It needs LibreOffice and pillow-heif, which are no dependencies of Postil. The tests only read what it wrote.
Run it from the project's root: python scripts/make_fixtures.py
"""

import base64
import gzip
import io
import subprocess
import tempfile
from datetime import date, datetime
from pathlib import Path

import pillow_heif
import pptx
import xlsxwriter
from PIL import ExifTags, Image, ImageDraw, ImageFont

FILES = Path("tests/formats/files")

MANUAL = """<?xml version="1.0" encoding="UTF-8"?>
<office:document xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
 xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"
 xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0"
 xmlns:style="urn:oasis:names:tc:opendocument:xmlns:style:1.0"
 xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"
 xmlns:svg="urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0"
 xmlns:xlink="http://www.w3.org/1999/xlink"
 office:version="1.2" office:mimetype="application/vnd.oasis.opendocument.text">
<office:styles>
 <style:style style:name="Heading_20_1" style:display-name="Heading 1" style:family="paragraph"
  style:default-outline-level="1"/>
 <style:style style:name="Heading_20_2" style:display-name="Heading 2" style:family="paragraph"
  style:default-outline-level="2"/>
</office:styles>
<office:automatic-styles>
 <style:style style:name="struck" style:family="text">
  <style:text-properties style:text-line-through-style="solid"/></style:style>
 <style:style style:name="raised" style:family="text">
  <style:text-properties style:text-position="super 58%"/></style:style>
 <text:list-style style:name="steps">
  <text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix="."/>
  <text:list-level-style-bullet text:level="2" text:bullet-char="•"/>
 </text:list-style>
 <style:page-layout style:name="page"/>
</office:automatic-styles>
<office:master-styles><style:master-page style:name="Standard" style:page-layout-name="page">
 <style:header><text:p>Harbour Pottery</text:p></style:header>
</style:master-page></office:master-styles>
<office:body><office:text>
<text:h text:style-name="Heading_20_1" text:outline-level="1">Kiln manual</text:h>
<text:p>Fire the café's 窯 slowly.<text:note text:note-class="footnote"><text:note-citation>1</text:note-citation
 ><text:note-body><text:p>Faster firing cracks the pots.</text:p></text:note-body></text:note></text:p>
<text:p>A firing costs <text:span text:style-name="struck">40</text:span> 35 pounds.</text:p>
<text:p>It holds 10<text:span text:style-name="raised">3</text:span> tiles.</text:p>
<text:p>See <text:a xlink:href="https://example.org/kiln">the maker</text:a>.<office:annotation
 ><text:p>Check this link.</text:p></office:annotation></text:p>
<text:h text:style-name="Heading_20_2" text:outline-level="2">Loading</text:h>
<text:list text:style-name="steps">
 <text:list-item><text:p>Dry the pots</text:p>
  <text:list><text:list-item><text:p>for two days</text:p></text:list-item></text:list></text:list-item>
 <text:list-item><text:p>Shut the door</text:p></text:list-item>
</text:list>
<table:table><table:table-column table:number-columns-repeated="2"/>{rows}</table:table>
<text:p><draw:frame text:anchor-type="as-char" svg:width="9cm" svg:height="2cm"
 ><draw:image><office:binary-data>{picture}</office:binary-data></draw:image></draw:frame></text:p>
<text:p><draw:frame text:anchor-type="paragraph" svg:width="5cm" svg:height="1cm"
 ><draw:text-box><text:p>Wear gloves.</text:p></draw:text-box></draw:frame>Let it cool overnight.</text:p>
</office:text></office:body></office:document>
"""


def sign() -> Image.Image:
    image = Image.new("1", (540, 120), "white")
    ImageDraw.Draw(image).text((20, 30), "Mind the hot shelf", "black", ImageFont.load_default(52))
    return image


def sign_file() -> io.BytesIO:
    file = io.BytesIO()
    sign().save(file, "PNG")
    return file


def write_manual(path: Path) -> None:
    rows = ""
    for row in (("Cone", "Heat"), ("six", "1222"), ("seven", "1239")):
        cells = "".join(f"<table:table-cell><text:p>{text}</text:p></table:table-cell>" for text in row)
        rows += f"<table:table-row>{cells}</table:table-row>"
    path.write_text(MANUAL.format(rows=rows, picture=base64.b64encode(sign_file().getvalue()).decode()), "utf-8")


def write_orders(path: Path) -> None:
    with xlsxwriter.Workbook(path) as book:
        codes = ("00000", "dd/mm/yy", "0%", '"£"#,##0.00', "m/d/yy h:mm")
        postcode, day, share, money, moment = (book.add_format({"num_format": code}) for code in codes)
        sheet = book.add_worksheet("Orders")
        sheet.write("A1", "Orders of the spring")
        sheet.write_row("A3", ["Buyer", "Postcode", "Due", "Discount", "Price", "Paid", "Packed"])
        sheet.merge_range("A4:A5", "Zoë")
        for row, values in enumerate([(501, 1, 0.15, 1234.5, True), (2134, 2, 0.05, 8.125, False)], 3):
            sheet.write(row, 1, values[0], postcode)
            sheet.write(row, 2, date(2024, values[1], 3), day)
            sheet.write(row, 3, values[2], share)
            sheet.write(row, 4, values[3], money)
            sheet.write(row, 5, values[4])
            sheet.write(row, 6, datetime(2024, values[1], 2, 14, 30), moment)
        sheet.write_comment("B4", "Ask for the street.")
        book.add_worksheet("Blank")
        sheet = book.add_worksheet("Costs")
        sheet.write_row("A1", ["Clay", "Kilos"])
        sheet.write_row("A2", ["stoneware", 25])
        sheet.hide()


def write_talk(path: Path) -> None:
    deck = pptx.Presentation()
    first = deck.slides.add_slide(deck.slide_layouts[1])
    first.shapes.title.text = "Glazes"
    first.placeholders[1].text = "Celadon is green\nTenmoku is brown"
    first.notes_slide.notes_text_frame.text = "Pass the tiles around."
    second = deck.slides.add_slide(deck.slide_layouts[6])
    table = second.shapes.add_table(2, 2, 0, 0, 4_000_000, 900_000).table
    for at, text in enumerate(["Glaze", "Cone", "Shino", "ten"]):
        table.cell(*divmod(at, 2)).text = text
    third = deck.slides.add_slide(deck.slide_layouts[5])
    third.shapes.title.text = "Safety"
    third.shapes.add_picture(sign_file(), 0, 2_000_000)
    deck.save(str(path))


def write_photo(folder: Path) -> None:
    """It is stored on its side, as a phone that is held upright stores it."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    pillow_heif.register_heif_opener()
    sign().convert("RGB").rotate(90, expand=True).save(folder / "sign.heic", exif=exif.tobytes(), quality=30)
    keep(folder / "sign.heic")


def keep(path: Path) -> None:
    """The old formats are mostly padding, so the files are kept packed."""
    (FILES / f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))


def main() -> None:
    FILES.mkdir(exist_ok=True)
    sources = [
        (write_manual, "manual.fodt", ["doc", "rtf", "odt"]),
        (write_orders, "orders.xlsx", ["xls", "ods"]),
        (write_talk, "talk.pptx", ["ppt", "odp"]),
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for write, source, kinds in sources:
            write(folder / source)
            for kind in kinds:
                options = ["--headless", "--convert-to", kind, "--outdir", folder, folder / source]
                subprocess.run(["soffice", f"-env:UserInstallation={folder.as_uri()}", *options], check=True)
                keep((folder / source).with_suffix(f".{kind}"))
        write_photo(folder)


if __name__ == "__main__":
    main()
