"""Office's equations on one line. Their text alone would turn a half into 12."""

from postil.documents.office.xml import Element, child, children, name, value

_SHAPES = {
    "f": "{num}/{den}",
    "sSup": "{e}^{sup}",
    "sSub": "{e}_{sub}",
    "sSubSup": "{e}_{sub}^{sup}",
    "sPre": "_{sub}^{sup} {e}",
    "limLow": "{e}_{lim} ",
    "limUpp": "{e}^{lim} ",
    "func": "{fName} {e}",
}


def linear(element: Element | None) -> str:
    if element is None or name(element) in ("del", "moveFrom") or name(element).endswith("Pr"):
        return ""
    kind = name(element)
    if kind == "t":
        return element.text or ""
    if kind in _SHAPES:
        parts = dict.fromkeys(("e", "num", "den", "sub", "sup", "lim", "fName"), "")
        return _SHAPES[kind].format_map(parts | {name(part): _grouped(part) for part in element})
    if kind == "rad":
        degree = linear(child(element, "deg"))
        return f"({linear(child(element, 'e'))})^(1/{degree})" if degree else f"√{_grouped(child(element, 'e'))}"
    if kind == "nary":
        bounds = ((mark, _grouped(child(element, part))) for mark, part in (("_", "sub"), ("^", "sup")))
        sign = (value(element, "naryPr", "chr") or "∫") + "".join(mark + bound for mark, bound in bounds if bound)
        return f"{sign} {linear(child(element, 'e'))}"
    if kind == "d":
        opening, closing = value(element, "dPr", "begChr"), value(element, "dPr", "endChr")
        inner = (value(element, "dPr", "sepChr") or "|").join(map(linear, children(element, "e")))
        return f"{'(' if opening is None else opening}{inner}{')' if closing is None else closing}"
    separator = {"m": "; ", "eqArr": "; ", "oMathPara": "; ", "mr": ", "}.get(kind, "")
    return separator.join(filter(None, [linear(part) for part in element]))


def _grouped(element: Element | None) -> str:
    text = linear(element)
    enclosed = element is not None and [name(part) for part in element if name(part) != "ctrlPr"] == ["d"]
    return text if len(text) < 2 or text.isdigit() or text.isalpha() or enclosed else f"({text})"
