"""Source code, line for line as it was written. Its classes and functions become its sections."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from itertools import groupby
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from postil.text.model import Block

if TYPE_CHECKING:
    from tree_sitter import Node

# A syntax tree takes some thirty times its text's size, and nobody writes a longer file by hand.
MAX_PARSED_CHARS = 4_000_000
_MAX_TITLE_CHARS = 80


@dataclass(frozen=True)
class Language:
    grammar: str
    """`module:function` of its tree-sitter wheel."""
    leaves: tuple[str, ...]
    """The kinds of node that are sections, and have none inside them."""
    containers: tuple[str, ...] = ()
    bindings: tuple[str, ...] = ()
    """The kinds that are sections where they give a name to a function or a class."""


def _script(grammar: str) -> Language:
    return Language(
        grammar,
        leaves=(
            "function_declaration",
            "generator_function_declaration",
            "function_signature",
            "method_definition",
            "interface_declaration",
            "type_alias_declaration",
            "enum_declaration",
        ),
        containers=("class_declaration", "abstract_class_declaration", "internal_module"),
        bindings=(
            "variable_declarator",
            "assignment_expression",
            "pair",
            "field_definition",
            "public_field_definition",
        ),
    )


_PYTHON = Language("tree_sitter_python:language", ("function_definition",), ("class_definition",))
LANGUAGES = {
    **dict.fromkeys((".py", ".pyi"), _PYTHON),
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), _script("tree_sitter_javascript:language")),
    **dict.fromkeys((".ts", ".mts", ".cts"), _script("tree_sitter_typescript:language_typescript")),
    ".tsx": _script("tree_sitter_typescript:language_tsx"),
    ".go": Language(
        "tree_sitter_go:language", ("function_declaration", "method_declaration", "type_spec", "type_alias")
    ),
    ".java": Language(
        "tree_sitter_java:language",
        ("method_declaration", "constructor_declaration", "annotation_type_declaration"),
        ("class_declaration", "interface_declaration", "enum_declaration", "record_declaration"),
    ),
    ".rs": Language(
        "tree_sitter_rust:language",
        ("function_item", "function_signature_item", "struct_item", "enum_item", "type_item", "macro_definition"),
        ("impl_item", "trait_item", "mod_item"),
    ),
}

_FUNCTION_VALUES = ("arrow_function", "function_expression", "generator_function", "class")
_WRAPPERS = (
    "ambient_declaration",
    "decorated_definition",
    "export_statement",
    "expression_statement",
    "lexical_declaration",
    "type_declaration",
    "variable_declaration",
)
_PREAMBLES = ("comment", "line_comment", "block_comment", "attribute_item", "decorator")


@dataclass(frozen=True)
class _Section:
    title: str
    level: int
    name_row: int
    """The section's heading runs from its first comment or decorator down to this row."""


def language_of(filename: str) -> Language | None:
    return LANGUAGES.get(PurePosixPath(filename).suffix.lower())


def blocks_of(text: str, language: Language) -> Iterator[Block]:
    lines = text.split("\n")
    sections = _sections(text, lines, language) if len(text) <= MAX_PARSED_CHARS else {}
    starts = sorted({0, *sections})
    last_row = 0
    for first, stop in zip(starts, [*starts[1:], len(lines)], strict=True):
        if section := sections.get(first):
            name_row = min(section.name_row, stop - 1)
            heading = "\n".join(lines[first : name_row + 1])
            yield Block("heading", heading, level=section.level, title=section.title, gap=first - last_row)
            last_row, first = name_row, name_row + 1
        for is_filled, run in groupby(range(first, stop), lambda row: bool(lines[row].strip())):
            if is_filled:
                rows = list(run)
                yield Block("code", "\n".join(lines[rows[0] : rows[-1] + 1]), gap=rows[0] - last_row)
                last_row = rows[-1]


def _sections(text: str, lines: list[str], language: Language) -> dict[int, _Section]:
    """By the row on which each begins."""
    import tree_sitter

    module, function = language.grammar.split(":")
    parser = tree_sitter.Parser(tree_sitter.Language(getattr(import_module(module), function)()))
    definitions: dict[int, _Section] = {}
    # What follows a function is no part of it, so it opens a section that is named by its first line.
    sequels: dict[int, _Section] = {}
    waiting = [(parser.parse(text.encode()).root_node, 1)]
    while waiting:
        node, level = waiting.pop()
        name = _name_of(node, language)
        if name is None:
            waiting += [(child, level) for child in node.named_children]
            continue
        whole = _with_wrappers(node)
        if not _begins_line(whole, lines):
            continue
        definitions[_first_row(whole, lines)] = _Section(_title(node, name), level, name.start_point.row)
        if (sequel := _sequel(whole)) and _begins_line(sequel, lines):
            row = sequel.start_point.row
            sequels[_first_row(sequel, lines)] = _Section(lines[row].strip()[:_MAX_TITLE_CHARS], level, row)
        if node.type not in language.leaves and not _binds_function(node):
            waiting += [(child, level + 1) for child in node.named_children]
    return sequels | definitions


def _field(node: "Node", *names: str) -> "Node | None":
    return next((child for name in names if (child := node.child_by_field_name(name)) is not None), None)


def _name_of(node: "Node", language: Language) -> "Node | None":
    """None unless the node is a definition."""
    if node.type in language.leaves:
        return _field(node, "name")
    if node.type in language.containers and _field(node, "body"):
        return _field(node, "name", "type")
    if node.type in language.bindings:
        value = _field(node, "value", "right")
        if value and value.type in _FUNCTION_VALUES:
            return _field(node, "name", "left", "key", "property")
    return None


def _binds_function(node: "Node") -> bool:
    value = _field(node, "value", "right")
    return value is not None and value.type != "class"


def _title(node: "Node", name: "Node") -> str:
    title = _text(name)
    if node.type == "impl_item":
        trait = _field(node, "trait")
        title = f"impl {_text(trait)} for {title}" if trait else f"impl {title}"
    elif (receiver := _field(node, "receiver")) and receiver.named_children:
        owner = _field(receiver.named_children[0], "type")
        title = f"{_text(owner).lstrip('*')}.{title}" if owner else title
    return title[:_MAX_TITLE_CHARS]


def _text(node: "Node") -> str:
    return " ".join((node.text or b"").decode().split())


def _with_wrappers(node: "Node") -> "Node":
    while (parent := node.parent) and parent.type in _WRAPPERS:
        # One `type (…)` or `const` may hold several definitions, each on its own line.
        is_group = parent.type.endswith("_declaration") and parent.start_point.row < node.start_point.row
        if is_group:
            break
        node = parent
    return node


def _begins_line(node: "Node", lines: list[str]) -> bool:
    line = lines[node.start_point.row]
    return node.start_point.column <= len(line) - len(line.lstrip())


def _first_row(node: "Node", lines: list[str]) -> int:
    """With the comments and attributes right above it."""
    while (above := node.prev_named_sibling) and above.type in _PREAMBLES and _begins_line(above, lines):
        if not lines[node.start_point.row - 1].strip():
            break
        node = above
    return node.start_point.row


def _sequel(node: "Node") -> "Node | None":
    following = node.next_named_sibling
    while following and following.type in _PREAMBLES:
        following = following.next_named_sibling
    return following
