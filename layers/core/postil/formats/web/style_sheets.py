"""Works out which of a page's own style rules hold for each of its elements."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import tinycss2
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

Sheets = Sequence[tuple[str, str | None]]
"""The text of each, and its media."""
Style = dict[str, str]

VARIES = "varies"
"""Stands for a value that holds only on some screens, or while the element is pointed at."""

_SAME_PROPERTY = {"text-decoration-line": "text-decoration", "list-style-type": "list-style"}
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

    def prevails_over(self, inline: _Declared | None) -> bool:
        return inline is None or (self.weight[0] and not inline.is_important)


def is_hidden(attributes: Mapping[str, str | None]) -> bool:
    """By an element's own attributes, which after `apply` include what the style sheets say."""
    style = _inline(attributes.get("style") or "")
    is_invisible = any(_takes_away(name, style[name].value) for name in ("display", "visibility") if name in style)
    return is_invisible or "hidden" in attributes


def list_style(attributes: Mapping[str, str | None]) -> str:
    """By an element's own attributes, as in `is_hidden`."""
    declared = _inline(attributes.get("style") or "").get("list-style")
    return declared.value if declared else ""


def sheets_of(page: LexborHTMLParser, linked: Sheets = ()) -> Sheets:
    return [*linked, *((sheet.text(), sheet.attributes.get("media")) for sheet in page.css("style"))]


def apply(page: LexborHTMLParser, linked: Sheets = ()) -> bool:
    """Copies what the sheets hide, strike or number into the elements' `style`. False if there are too many rules."""
    rules = [rule for text, media in sheets_of(page, linked) for rule in _rules(text, media)]
    contested = {rule.name for rule in rules if rule.changes_text}
    winners = _winners(page, [rule for rule in rules if rule.name in contested])
    for node, rule in winners or ():
        own = node.attrs.get("style") or ""
        if rule.changes_text and rule.prevails_over(_inline(own).get(rule.name)):
            node.attrs["style"] = f"{rule.name}:{rule.value}!important;{own}"
    return winners is not None


def styles(page: LexborHTMLParser, sheets: Sheets, names: Collection[str]) -> dict[int, Style] | None:
    """What each element declares of these properties, by its `mem_id`. None if there are too many rules."""
    rules = [rule for text, media in sheets for rule in _rules(text, media) if rule.name in names]
    winners = _winners(page, rules)
    if winners is None:
        return None
    found: dict[int, Style] = {}
    for node in page.css("[style]"):
        own = _parsed(node.attrs.get("style") or "")
        found[node.mem_id] = {name: declared.value for name, declared in own.items() if name in names}
    for node, rule in winners:
        if rule.prevails_over(_parsed(node.attrs.get("style") or "").get(rule.name)):
            found.setdefault(node.mem_id, {})[rule.name] = rule.value
    return found


def _winners(page: LexborHTMLParser, rules: list[_Rule]) -> list[tuple[LexborNode, _Rule]] | None:
    """The weightiest rule for each property of each element."""
    if not rules:
        return []
    elements = page.css("*")
    classes = {name for each in elements for name in (each.attrs.get("class") or "").lower().split()}
    rules = [rule for rule in rules if _may_match(rule.selector, classes)]
    if len(rules) * len(elements) > _MAX_STEPS:
        return None
    winners: dict[tuple[int, str], tuple[LexborNode, _Rule]] = {}
    for rule in sorted(rules, key=lambda rule: rule.weight):
        # A browser, too, passes over a selector that it does not understand.
        with suppress(SelectolaxError):
            for node in page.css(rule.selector):
                winners[node.mem_id, rule.name] = node, rule
    return list(winners.values())


def _takes_away(name: str, value: str) -> bool:
    return _UNSEEN.match(f"{name}:{value}") is not None


def _inline(style: str) -> dict[str, _Declared]:
    return _parsed(style) if _MAY_MATTER.search(style) else {}


@lru_cache(maxsize=1024)
def _parsed(style: str) -> dict[str, _Declared]:
    return _declarations(style)


@lru_cache(maxsize=8)
def _rules(sheet: str, media: str | None) -> list[_Rule]:
    """Text that shows on some screen, or when it is pointed at, is content. So a rule with a condition only shows."""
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
    """The one that counts for each property."""
    found: dict[str, _Declared] = {}
    for each in tinycss2.parse_blocks_contents(block, skip_comments=True):
        name = _SAME_PROPERTY.get(each.lower_name, each.lower_name) if each.type == "declaration" else None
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
            elif not _MAY_MATTER.fullmatch(name):
                yield rule._replace(value=VARIES)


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
