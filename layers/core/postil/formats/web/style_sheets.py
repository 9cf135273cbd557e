"""Copies what a page's own style sheets hide, strike or number into the `style` of the elements concerned."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import tinycss2
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

_PROPERTIES = {"display": "display", "visibility": "visibility"}
_PROPERTIES |= dict.fromkeys(("text-decoration", "text-decoration-line"), "text-decoration")
_PROPERTIES |= dict.fromkeys(("list-style", "list-style-type"), "list-style")
_MAY_MATTER = re.compile(r"display|visibility|text-decoration|list-style|\\", re.IGNORECASE)
"""Parsing is slow, and most styles name none of these properties, not even by an escape."""
_UNSEEN = re.compile(r"display:none|visibility:(hidden|collapse)|text-decoration:.*line-through")
_NUMBERED = re.compile(r"list-style:.*(none|decimal|alpha|latin|roman)")
_ALWAYS = re.compile(r"|@media( only)?( (all|screen|print),?)*(?<!print)|@media screen, print|@layer.*")
_PARTS = re.compile(r"::|:(before|after|first-l)")
_STATES = re.compile(r":(hover|focus[\w-]*|active|target|checked)")
_MAX_DEPTH = 20
"""Of at-rules within each other."""
_MAX_STEPS = 200_000_000
"""Each selector takes a walk through the page's elements."""


class _Declared(NamedTuple):
    value: str
    is_important: bool


class _Rule(NamedTuple):
    weight: tuple[bool, int, int, int]
    """Whether it is `!important`, then its selector's specificity."""
    selector: str
    name: str
    value: str

    @property
    def changes_text(self) -> bool:
        return _takes_away(self.name, self.value) or _NUMBERED.match(f"{self.name}:{self.value}") is not None


def is_hidden(attributes: Mapping[str, str | None]) -> bool:
    """By an element's own attributes, which after `apply` include what the style sheets say."""
    style = _inline(attributes.get("style") or "")
    is_invisible = any(_takes_away(name, style[name].value) for name in ("display", "visibility") if name in style)
    return is_invisible or "hidden" in attributes


def list_style(attributes: Mapping[str, str | None]) -> str:
    """By an element's own attributes, as in `is_hidden`."""
    declared = _inline(attributes.get("style") or "").get("list-style")
    return declared.value if declared else ""


def apply(page: LexborHTMLParser, linked: Iterable[tuple[str, str | None]] = ()) -> bool:
    """Returns False if there are too many rules to try. `linked` has further sheets, each with its media."""
    sheets = [*linked, *((sheet.text(), sheet.attributes.get("media")) for sheet in page.css("style"))]
    rules = [rule for text, media in sheets for rule in _rules(text, media)]
    contested = {rule.name for rule in rules if rule.changes_text}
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
        declared = _inline(own).get(rule.name)
        is_overridden = declared and (declared.is_important or not rule.weight[0])
        if rule.changes_text and not is_overridden:
            node.attrs["style"] = f"{rule.name}:{rule.value}!important;{own}"
    return True


def _takes_away(name: str, value: str) -> bool:
    return _UNSEEN.match(f"{name}:{value}") is not None


@lru_cache(maxsize=1024)
def _inline(style: str) -> dict[str, _Declared]:
    return _declarations(style) if _MAY_MATTER.search(style) else {}


@lru_cache(maxsize=8)
def _rules(sheet: str, media: str | None) -> list[_Rule]:
    """Text that shows on some screen, or when it is pointed at, is content. So a rule with a condition only shows."""
    if not _MAY_MATTER.search(sheet):
        return []
    is_always = _always_holds(f"@media {media or 'all'}")
    return list(_rules_among(tinycss2.parse_stylesheet(sheet, skip_comments=True), is_always, 0))


def _rules_among(nodes: list[Any], is_always: bool, depth: int) -> Iterator[_Rule]:
    for node in nodes:
        if node.type == "qualified-rule":
            yield from _declared(node.prelude, _declarations(node.content), is_always)
        elif node.type == "at-rule" and node.content and depth < _MAX_DEPTH:
            holds = is_always and _always_holds(f"@{node.at_keyword} {_text(node.prelude)}")
            yield from _rules_among(tinycss2.parse_rule_list(node.content), holds, depth + 1)


def _always_holds(at_rule: str) -> bool:
    return _ALWAYS.fullmatch(" ".join(at_rule.lower().split())) is not None


def _declarations(block: str | list[Any]) -> dict[str, _Declared]:
    """The one that counts for each property that can hide, strike or number text."""
    found: dict[str, _Declared] = {}
    for each in tinycss2.parse_blocks_contents(block, skip_comments=True):
        name = _PROPERTIES.get(each.lower_name) if each.type == "declaration" else None
        if name and (each.important or name not in found or not found[name].is_important):
            found[name] = _Declared(_text(each.value).lower(), each.important)
    return found


def _declared(prelude: list[Any], declarations: dict[str, _Declared], is_always: bool) -> Iterator[_Rule]:
    for is_comma, tokens in groupby(prelude, lambda token: token == ",") if declarations else ():
        selector = _text(list(tokens))
        if is_comma or _PARTS.search(selector):
            continue
        ids, classes = selector.count("#"), len(re.findall(r"[.\[:]", selector))
        tags = len(re.findall(r"(?:^|[ >+~])[a-zA-Z]", selector))
        for name, (value, is_important) in declarations.items():
            rule = _Rule((is_important, ids, classes, tags), _STATES.sub("", selector).strip(), name, value)
            is_conditional = not is_always or _STATES.search(selector)
            if not is_conditional or (name in ("display", "visibility") and not rule.changes_text):
                yield rule


def _text(tokens: list[Any]) -> str:
    # Brackets that are nested too deeply to write out mean nothing to a browser either.
    with suppress(RecursionError):
        return " ".join(tinycss2.serialize(tokens).replace("/**/", "").split())
    return ""


def _may_match(selector: str, classes: set[str]) -> bool:
    """Most of a framework's rules name classes that the page does not use."""
    if "\\" in selector:
        return True
    return classes.issuperset(re.findall(r"\.([\w-]+)", re.split(r"[(\[]", selector.lower())[0]))
