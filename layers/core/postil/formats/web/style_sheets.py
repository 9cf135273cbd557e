"""Copies what a page's own style sheets hide or strike into the `style` of the elements concerned."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL)
_PIECE = re.compile(r"([^{}]*)([{}]|\Z)")
_DECLARATION = re.compile(r"(?:^|;)\s*(display|visibility|text-decoration)(?:-line)?\s*:([^;]*)")
_UNSEEN = re.compile(r"display:none|visibility:(hidden|collapse)|text-decoration:.*line-through")
_ALWAYS = re.compile(r"|@media( only)?( (all|screen|print),?)*(?<!print)|@media screen, print|@layer.*")
_PARTS = re.compile(r"::|:(before|after|first-l)")
_STATES = re.compile(r":(hover|focus[\w-]*|active|target|checked)")
_MAX_STEPS = 200_000_000
"""Each selector takes a walk through the page's elements."""


class _Rule(NamedTuple):
    weight: tuple[bool, int, int, int]
    """Whether it is `!important`, then its selector's specificity."""
    selector: str
    name: str
    value: str

    @property
    def takes_away(self) -> bool:
        return _UNSEEN.match(f"{self.name}:{self.value}") is not None


def apply(page: LexborHTMLParser) -> bool:
    """Returns False if there are too many rules to try."""
    rules = [rule for sheet in page.css("style") for rule in _rules(sheet)]
    contested = {rule.name for rule in rules if rule.takes_away}
    if not contested:
        return True
    elements = page.css("*")
    classes = {name for each in elements for name in (each.attrs.get("class") or "").lower().split()}
    rules = [rule for rule in rules if rule.name in contested and _may_match(rule.selector, classes)]
    if len(rules) * len(elements) > _MAX_STEPS:
        return False
    winners: dict[tuple[int, str], tuple[LexborNode, _Rule]] = {}
    for rule in sorted(rules, key=lambda rule: rule.weight):
        # A browser, too, passes over a selector that it does not understand.
        with suppress(SelectolaxError):
            for node in page.css(rule.selector):
                winners[node.mem_id, rule.name] = node, rule
    for node, rule in winners.values():
        own = node.attrs.get("style") or ""
        is_overridden = not rule.weight[0] and rule.name in dict(_DECLARATION.findall(own.lower()))
        if rule.takes_away and not is_overridden:
            node.attrs["style"] = f"{own};{rule.name}:{rule.value}"
    return True


def _rules(sheet: LexborNode) -> Iterator[_Rule]:
    """Text that shows on some screen, or when it is pointed at, is content. So a rule with a condition only shows."""
    media = " ".join((sheet.attributes.get("media") or "all").lower().split())
    # For each open block: its selectors or its at-rule, and whether it holds on every screen.
    opened = [("", bool(_ALWAYS.fullmatch(f"@media {media}")))]
    for text, brace in _PIECE.findall(_COMMENT.sub("", sheet.text())):
        selectors, is_always = opened[-1]
        if brace == "{":
            prelude = " ".join(text.rpartition(";")[2].split())
            is_nested = bool(selectors) and not selectors.startswith("@")
            holds = not prelude.startswith("@") or bool(_ALWAYS.fullmatch(prelude.lower()))
            opened.append(("@nested" if is_nested else prelude, is_always and holds))
        elif len(opened) > 1:
            opened.pop()
            if not selectors.startswith("@"):
                yield from _declared(selectors, text.lower(), is_always)


def _declared(selectors: str, declarations: str, is_always: bool) -> Iterator[_Rule]:
    last = dict(_DECLARATION.findall(declarations))
    for selector in re.findall(r"(?:\([^()]*\)|[^,])+", selectors) if last else ():
        if _PARTS.search(selector):
            continue
        ids, classes = selector.count("#"), len(re.findall(r"[.\[:]", selector))
        tags = len(re.findall(r"(?:^|[ >+~])[a-zA-Z]", selector))
        for name, value in last.items():
            rule = _Rule(("!" in value, ids, classes, tags), _STATES.sub("", selector).strip(), name, value.strip())
            is_conditional = not is_always or _STATES.search(selector)
            if not is_conditional or not (rule.takes_away or name == "text-decoration"):
                yield rule


def _may_match(selector: str, classes: set[str]) -> bool:
    """Most of a framework's rules name classes that the page does not use."""
    if "\\" in selector:
        return True
    return classes.issuperset(re.findall(r"\.([\w-]+)", re.split(r"[(\[]", selector.lower())[0]))
