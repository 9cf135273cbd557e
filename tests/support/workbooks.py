"""Reads a workbook that XlsxWriter wrote, as it is stored."""

import io
import zipfile
from dataclasses import dataclass

from lxml import etree


@dataclass
class Sheet:
    xml: etree._Element
    links: list[str]

    @property
    def rows(self):
        """A text is a str, and a number or a date a float."""
        return [[_value(cell) for cell in row] for row in self.xml.iter("{*}row")]

    def attributes(self, tag):
        return [dict(each.attrib) for each in self.xml.iter(f"{{*}}{tag}")]


def sheets_of(content):
    sheets = {}
    with zipfile.ZipFile(io.BytesIO(content)) as zipped:
        for number, sheet in enumerate(etree.fromstring(zipped.read("xl/workbook.xml")).iter("{*}sheet"), 1):
            name = f"xl/worksheets/_rels/sheet{number}.xml.rels"
            links = etree.fromstring(zipped.read(name)) if name in zipped.namelist() else []
            xml = etree.fromstring(zipped.read(f"xl/worksheets/sheet{number}.xml"))
            sheets[sheet.get("name")] = Sheet(xml, [each.get("Target") for each in links])
    return sheets


def _value(cell):
    text = "".join(cell.itertext())
    return float(text) if text and cell.get("t") is None else text
