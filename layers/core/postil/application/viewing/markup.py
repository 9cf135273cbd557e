"""Markdown as HTML that is safe to put in the viewer's page."""

import re
from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from postil.text.structure.references import FOOTNOTE_MARK

_PICTURE = re.compile(r"picture:([0-9a-f]{12})")
_LINE_BREAK = re.compile(r"<br ?/?>")
# A canonical text never holds these two noncharacters.
_OPEN, _CLOSE = "\ufffe", "\uffff"
_PIECES = re.compile(f"(<[^>]*>|[{_OPEN}{_CLOSE}])")
# A wide header over short rows is padded with empty cells, so a few lines could become megabytes.
_MAX_GROWTH = 30

_TAGS = "a blockquote br code em h2 h3 h4 h5 h6 hr img li mark ol p pre s strong sup table tbody td th thead tr ul"
_CLEANER = nh3.Cleaner(
    tags=set(_TAGS.split()),
    attributes={"a": {"href"}, "img": {"src", "alt"}, "ol": {"start"}},
    # A relative link would lead into this server, where it means something else.
    attribute_filter=lambda _, name, value: None if name == "href" and not re.match(r"\w+:", value) else value,
    url_schemes={"http", "https", "mailto"},
    set_tag_attribute_values={"a": {"target": "_blank"}, "pre": {"tabindex": "0"}},
)

Render = Callable[[str], str]


def _footnote_mark(state: StateInline, silent: bool) -> bool:
    found = FOOTNOTE_MARK.match(state.src, state.pos, state.posMax)
    if found and not silent:
        state.push("footnote_mark", "sup", 0).content = found[1]
    state.pos = found.end() if found else state.pos
    return bool(found)


def _line_break(state: StateInline, silent: bool) -> bool:
    """The one tag that is honoured: a table cell has no other way to break a line."""
    found = _LINE_BREAK.match(state.src, state.pos, state.posMax)
    if found and not silent:
        state.push("hardbreak", "br", 0)
    state.pos = found.end() if found else state.pos
    return bool(found)


def _image(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: dict[str, str]) -> str:
    """Only the document's own pictures are shown: another address would learn who reads it."""
    alt = escape(renderer.renderInlineAsText(tokens[index].children, options, env))
    picture = _PICTURE.fullmatch(str(tokens[index].attrs["src"]))
    if picture and env["pictures"]:
        return f'<img src="{escape(env["pictures"])}/{picture[1]}" alt="{alt or "A picture without a description"}">'
    return f"<em>{alt or 'Picture'}</em>"


def _heading(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """One level down: the page's own title is its h1."""
    return f"<{'/' * (tokens[index].nesting < 0)}h{min(int(tokens[index].tag[1]) + 1, 6)}>"


def _parser() -> MarkdownIt:
    # A link definition renders as nothing, and text must not vanish.
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("reference")
    parser.inline.ruler.before("link", "footnote_mark", _footnote_mark)
    parser.inline.ruler.before("autolink", "line_break", _line_break)
    parser.add_render_rule("footnote_mark", lambda _, tokens, index, *__: f"<sup>{escape(tokens[index].content)}</sup>")
    parser.add_render_rule("image", _image)
    parser.add_render_rule("heading_open", _heading)
    parser.add_render_rule("heading_close", _heading)
    return parser


_PARSER = _parser()


def plain(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def markdown(text: str, pictures: str = "") -> str:
    """`pictures` is the URL under which the document's pictures lie."""
    html: str = _PARSER.render(text, {"pictures": pictures})
    return html if len(html) <= _MAX_GROWTH * len(text) + 100 else plain(text)


def inline(text: str, pictures: str = "") -> str:
    html: str = _PARSER.renderInline(text, {"pictures": pictures})
    return html


def safe_html(text: str, render: Render = markdown, marked: tuple[int, int] = (0, 0)) -> str:
    """The text, rendered and sanitised, with `<mark>` around what came of that range of it."""
    start, end = max(marked[0], 0), min(marked[1], len(text))
    html = render(text)
    if start < end:
        head = f"{text[:start]}{_OPEN}" if start else ""
        tail = f"{_CLOSE}{text[end:]}" if end < len(text) else ""
        traced = render(f"{head}{text[start:end]}{tail}")
        # A range that ends within Markdown's own marks changes how they parse. Then the whole text is marked.
        is_exact = traced.replace(_OPEN, "").replace(_CLOSE, "") == html
        html = _marked(traced, is_open=not start) if is_exact else _marked(html, is_open=True)
    return _CLEANER.clean(html)


def _marked(html: str, is_open: bool) -> str:
    pieces = []
    for piece in _PIECES.split(html):
        is_open = (is_open or _OPEN in piece) and _CLOSE not in piece
        piece = piece.replace(_OPEN, "").replace(_CLOSE, "")
        is_content = piece.startswith("<img") or (piece.strip("\n") and not piece.startswith("<"))
        pieces.append(f"<mark>{piece}</mark>" if is_open and is_content else piece)
    return "".join(pieces)
