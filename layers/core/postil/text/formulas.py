"""Writes formulas on one line, with the brackets that their layout made needless."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

_ATOM = re.compile(r"\d+(?:[.,]\d+)?|.[\u0300-\u036f\u20d0-\u20ff]*|(?:arc)?(?:sin|cos|tan|cot|sec|csc)h?|log|ln|lim")


class Term(NamedTuple):
    text: str
    shape: Literal["plain", "fraction", "open"] = "plain"
    """An `open` term ends in an exponent, an index or a root, which what follows would seem to continue."""


def row(terms: Iterable[Term]) -> Term:
    """Terms side by side. A half before `3h` must not read as `1/23h`."""
    written = [term for term in terms if term.text]
    pieces: list[str] = []
    for at, term in enumerate(written):
        before = pieces[-1][-1] if pieces else " "
        after = written[at + 1].text[0] if at + 1 < len(written) else " "
        runs_on = after.isalnum() or after in "([√"
        if term.shape == "fraction" and (runs_on or after in "!^" or before.isalnum() or before in ")]/÷"):
            pieces.append(f"({term.text})")
        elif term.shape == "open" and runs_on:
            pieces.append(f"{term.text} ")
        else:
            pieces.append(term.text)
    return Term("".join(pieces))


def fraction(above: str, below: str) -> Term:
    return Term(f"{name(above)}/{grouped(below)}", "fraction")


def scripted(base: str, below: str, above: str) -> Term:
    return Term(grouped(base) + scripts(below, above), "open")


def scripts(below: str, above: str) -> str:
    lower = f"_{name(below)}" if below else ""
    upper = f"^{grouped(above)}" if above else ""
    return lower + upper


def root(base: str, degree: str) -> Term:
    if degree:
        return Term(f"({base})^(1/{grouped(degree)})")
    return Term(f"√{grouped(base)}", "open")


def grouped(text: str) -> str:
    """In brackets, unless it is one number, one letter or a function's name."""
    text = text.strip()
    return text if not text or _ATOM.fullmatch(text) or _is_enclosed(text) else f"({text})"


def name(text: str) -> str:
    """For places where a run of letters is read as one without brackets, as in `x_max`."""
    return text if text.isalpha() else grouped(text)


def _is_enclosed(text: str) -> bool:
    """`(a+b)` is, and `(a)(b)` is not."""
    depth = 0
    for char in text[:-1]:
        depth += (char in "([{") - (char in ")]}")
        if depth <= 0:
            return False
    return text[-1] in ")]}"
