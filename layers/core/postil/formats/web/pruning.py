"""Tells a page's content from its scripts, controls and navigation."""

import re
from typing import Literal

from selectolax.lexbor import LexborNode

from postil.formats.web import style_sheets

Verdict = Literal["content", "furniture", "hidden", "skipped"]

_NEVER_TEXT = frozenset(
    ("head", "title", "script", "style", "template", "noembed", "noframes", "datalist", "rp", "rt", "defs", "ix:header")
)
_NAVIGATION_ROLES = ("navigation", "search", "menu", "menubar", "toolbar")
_NAVIGATION_NAME = re.compile(
    r"(?<![a-z])((top|main|sub|side|site|left|right)?(nav|navbar|navigation|menu)|navbox|breadcrumbs?|pagination|"
    r"editsection|skip|jump-link)(?![a-z])"
)
_FRAME_NAME = re.compile(r"(^| )((site|page|global)[-_]?)?(footer|masthead)( |$)|cookie[-_]?(banner|consent|notice)")
_FOLDED = re.compile(r"tab(?!l)|accordion|collaps|panel|answer|toggle|expand|spoiler")
_CONTAINERS = frozenset(("div", "ul", "ol", "span", "table", "td", "p", "a", "section", "aside", "header"))


def judge(node: LexborNode, attributes: dict[str, str | None], in_article: bool) -> Verdict:
    tag = node.tag
    role = attributes.get("role")
    names = f"{attributes.get('class') or ''} {attributes.get('id') or ''}".lower()
    if tag == "svg" and attributes.get("aria-hidden") == "true":
        return "skipped"
    if tag == "title" and node.parent is not None and node.parent.tag == "svg":
        return "content"
    if tag in _NEVER_TEXT or (tag == "a" and _is_permalink(node, attributes)):
        return "skipped"
    if tag == "noscript":
        return "content" if length(node) > 300 else "skipped"
    if tag == "button":
        return "content" if "aria-expanded" in attributes or length(node) > 25 else "skipped"
    if tag == "nav" or role in _NAVIGATION_ROLES:
        # An unclosed <nav> holds the rest of the page.
        return "content" if _holds_the_page(node) or length(node) - _linked(node) > 1000 else "skipped"
    is_named = tag in _CONTAINERS and _NAVIGATION_NAME.search(names)
    if is_named and ("editsection" in names or _is_links(node)) and not _holds_the_page(node):
        return "skipped"
    if style_sheets.is_hidden(attributes):
        opens = attributes.get("hidden") == "until-found" or _FOLDED.search(f"{names} {role}")
        if not (opens or tag in ("html", "body") or _holds_the_page(node)):
            return "hidden"
    is_frame = role == "contentinfo" or (not in_article and (tag == "footer" or _FRAME_NAME.search(names)))
    return "furniture" if is_frame and tag != "body" and not _holds_the_page(node) else "content"


def _is_links(node: LexborNode) -> bool:
    """A restaurant's menu is no navigation."""
    total, linked = length(node), _linked(node)
    return 0 < total / 2 <= linked and total - linked < 1000


def _is_permalink(link: LexborNode, attributes: dict[str, str | None]) -> bool:
    return (attributes.get("href") or "").startswith("#") and link.text(strip=True) in (
        "#",
        "¶",
        "§",
        "🔗",
        "↩",
        "↩︎",
        "^",
    )


def _holds_the_page(node: LexborNode) -> bool:
    return node.css_first("main, article, [role=main], h1:not(:has(a))") is not None


def length(node: LexborNode) -> int:
    return len(node.text(strip=True)) - sum(len(code.text(strip=True)) for code in node.css("script, style"))


def _linked(node: LexborNode) -> int:
    return sum(len(link.text(strip=True)) for link in node.css("a, button, option"))
