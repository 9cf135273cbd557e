"""Office's equations on one line. Their text alone would turn a half into 12."""

import re

from postil.formats.office.xml import Element, child, children, name, value
from postil.text import formulas
from postil.text.formulas import Term

_SEPARATORS = {"m": "; ", "eqArr": "; ", "oMathPara": "; ", "mr": ", "}
_CIRCUMFLEX, _OVERLINE, _UNDERLINE = "\u0302", "\u0305", "\u0332"


def linear(element: Element | None) -> str:
    return "" if element is None else _term(element).text


def _term(element: Element) -> Term:
    def part(wanted: str) -> str:
        return linear(child(element, wanted))

    match kind := name(element):
        case "t":
            return Term(element.text or "")
        case "f" if value(element, "fPr", "type") == "noBar":
            return Term(f"{part('num')}; {part('den')}")
        case "f":
            return formulas.fraction(part("num"), part("den"))
        case "sSup" | "sSub" | "sSubSup":
            return formulas.scripted(part("e"), part("sub"), part("sup"))
        case "sPre":
            return Term(f"{formulas.scripts(part('sub'), part('sup'))} {part('e')}")
        case "limLow":
            return Term(formulas.name(part("e")) + formulas.scripts(part("lim"), ""), "open")
        case "limUpp":
            return Term(formulas.name(part("e")) + formulas.scripts("", part("lim")), "open")
        case "func":
            return Term(f"{part('fName')} {formulas.grouped(part('e'))}", "open")
        case "rad":
            return formulas.root(part("e"), part("deg"))
        case "nary":
            sign = (value(element, "naryPr", "chr") or "∫") + formulas.scripts(part("sub"), part("sup"))
            operand = part("e")
            return Term(f"{sign} {formulas.grouped(operand) if re.search('[-+−±]', operand) else operand}")
        case "acc":
            return Term(formulas.grouped(part("e")) + (value(element, "accPr", "chr") or _CIRCUMFLEX))
        case "bar":
            line = _OVERLINE if value(element, "barPr", "pos") == "top" else _UNDERLINE
            return Term(formulas.grouped(part("e")) + line)
        case "d":
            opening, closing = value(element, "dPr", "begChr"), value(element, "dPr", "endChr")
            inner = (value(element, "dPr", "sepChr") or "|").join(map(linear, children(element, "e")))
            return Term(f"{'(' if opening is None else opening}{inner}{')' if closing is None else closing}")
        case _ if kind in _SEPARATORS:
            return Term(_SEPARATORS[kind].join(filter(None, map(linear, element))))
        case _ if kind in ("del", "moveFrom") or kind.endswith("Pr"):
            return Term("")
    terms = [term for term in map(_term, element) if term.text]
    # A wrapper, such as a box or a tracked insertion, has the shape of what it holds.
    return terms[0] if len(terms) == 1 else formulas.row(terms)
