"""The headers and footers of an OpenDocument spreadsheet, which lie in its page styles."""

from postil.formats.legacy import opendocument
from postil.formats.legacy.opendocument import STYLE, TEXT
from postil.formats.office.package import Package
from postil.formats.office.xml import Element, name
from postil.formats.sheets.margins import Margins

# What such a field holds in the file is only an example.
_FIELDS = {
    f"{TEXT}page-number": "[page]",
    f"{TEXT}page-count": "[pages]",
    f"{TEXT}date": "[date]",
    f"{TEXT}time": "[time]",
    f"{TEXT}title": "[file]",
    f"{TEXT}file-name": "[file]",
    f"{TEXT}sheet-name": "[sheet]",
}


def by_page_style(package: Package) -> dict[str | None, Margins]:
    found = {}
    if package.size("styles.xml"):
        with package.sparing("A header or footer"):
            for page_style in package.stream("styles.xml", "master-page"):
                found[page_style.get(f"{STYLE}name")] = _margins(page_style)
    return found


def _margins(page_style: Element) -> Margins:
    margins = Margins()
    for field in page_style.iter(*_FIELDS):
        field.text = _FIELDS[field.tag]
    for part in page_style:
        if name(part).startswith(("header", "footer")) and part.get(f"{STYLE}display") != "false":
            margins.add(name(part).startswith("header"), map(opendocument.text_of, part.iter(f"{TEXT}p")))
    return margins
