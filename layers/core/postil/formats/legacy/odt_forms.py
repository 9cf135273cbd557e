"""Writes what an OpenDocument text's form controls show into the places where they stand."""

from postil.formats.legacy.opendocument import DRAW, OFFICE, TEXT
from postil.formats.office.xml import Element, attribute, children, name

_FORM = "{urn:oasis:names:tc:opendocument:xmlns:form:1.0}"
_SILENT = ("password", "hidden", "button", "image")


def show_controls(content: Element) -> None:
    controls = {attribute(control, "id"): control for control in content.iter(f"{_FORM}*")}
    for place in list(content.iter(f"{DRAW}control")):
        control = controls.get(place.get(f"{DRAW}control", ""))
        _replace(place, "" if control is None else _shown(control))
    for mark in list(content.iter("{*}fieldmark")):
        _replace(mark, _shown_by_mark(mark))
    for forms in content.findall(f".//{OFFICE}forms"):
        del forms[:]


def _shown(control: Element) -> str:
    kind, label = name(control), attribute(control, "label") or ""
    if kind in _SILENT:
        return ""
    if kind in ("checkbox", "radio"):
        state = attribute(control, "current-state") or attribute(control, "current-selected")
        return f"{'☒' if state in ('checked', 'true') else '☐'} {label}"
    if kind == "listbox":
        options = list(children(control, "option"))
        chosen = [each for each in options if attribute(each, "current-selected") == "true"]
        chosen = chosen or [each for each in options if attribute(each, "selected") == "true"]
        return ", ".join(attribute(each, "label") or each.text or "" for each in chosen)
    paragraphs = " ".join("".join(map(str, each.itertext())) for each in control.iter(f"{TEXT}p"))
    return attribute(control, "current-value") or paragraphs or attribute(control, "value") or label


def _shown_by_mark(mark: Element) -> str:
    """LibreOffice keeps the form fields of a Word file in this way."""
    settings = [(attribute(each, "name"), attribute(each, "value") or "") for each in children(mark, "param")]
    if (attribute(mark, "type") or "").endswith("FORMCHECKBOX"):
        return "☒" if ("Checkbox_Checked", "true") in settings else "☐"
    entries = [value for key, value in settings if key == "Dropdown_ListEntry"]
    chosen = dict(settings).get("Dropdown_Selected", "0")
    return next((entry for number, entry in enumerate(entries) if str(number) == chosen), "")


def _replace(place: Element, text: str) -> None:
    """A control that is anchored to the page stands outside every paragraph."""
    is_inline = next(place.iterancestors(f"{TEXT}p", f"{TEXT}h"), None) is not None
    tail = place.tail
    place.clear()
    place.tag = f"{TEXT}span" if is_inline else f"{TEXT}p"
    place.text, place.tail = text and f" {text.strip()} ", tail
