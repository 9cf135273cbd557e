"""MathML on one line. Nothing in its markup stands between a fraction's parts, so a half would read as 12."""

from selectolax.lexbor import LexborNode

from postil.text import formulas
from postil.text.formulas import Term

_SEPARATORS = {"mtable": "; ", "mtr": ", "}
_MAX_DEPTH = 60


def linear(math: LexborNode) -> str:
    return _term(math, 0).text


def _term(node: LexborNode, depth: int) -> Term:
    if node.is_text_node:
        return Term((node.text_content or "").strip())
    if not node.is_element_node or node.tag in ("mphantom", "annotation", "annotation-xml"):
        return Term("")
    if depth > _MAX_DEPTH or node.tag == "mtext":
        return Term(node.text())
    inner = [each for each in node.iter(include_text=True) if each.is_element_node or each.text(strip=True)]
    terms = [_term(each, depth + 1) for each in inner]
    texts = [term.text for term in terms]
    match node.tag, texts:
        case "mfrac", [above, below]:
            return formulas.fraction(above, below)
        case "msup" | "mover", [base, above]:
            return formulas.scripted(base, "", above)
        case "msub" | "munder", [base, below]:
            return formulas.scripted(base, below, "")
        case "msubsup" | "munderover", [base, below, above]:
            return formulas.scripted(base, below, above)
        case "mroot", [base, degree]:
            return formulas.root(base, degree)
        case "msqrt", _:
            return formulas.root(formulas.row(terms).text, "")
        case "mfenced", _:
            return Term(f"({', '.join(texts)})")
        case str(tag), _ if tag in _SEPARATORS:
            return Term(_SEPARATORS[tag].join(texts))
    return terms[0] if len(terms) == 1 else formulas.row(terms)
