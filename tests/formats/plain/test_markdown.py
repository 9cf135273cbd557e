import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from postil.formats import steps
from postil.formats.plain.markdown import blocks_in, blocks_of
from postil.ingest import stored_parts
from postil.settings import Settings
from postil.text.model import Block, Notice, Original, Part, Scan

LINES = [
    *["", "", "text", "  indented", "    code", "\tcode", "# Title", "===", "---", "```", "> quote", "[^1]: note"],
    *["- item", "- item", "-", "* item", "  - inner", "   - item", "1. one", "12) twelve", "- a | b", "<div>", "<!--"],
    *["-->", "a | b", "--|--", "| a | b |\n|---|---|", "| 1 | 2 |", "[link]: /to"],
]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.lists(st.sampled_from(LINES), min_size=1, max_size=3), max_size=14), st.sampled_from(["", "end"]))
def test_the_blocks_are_the_same_wherever_the_windows_end(groups, ending):
    pieces = [*("\n".join(group) + "\n" for group in groups), ending]
    assert list(blocks_in(pieces)) == list(blocks_of("".join(pieces)))


def test_a_no_break_space_after_a_marker_makes_a_heading_or_an_item_too():
    text = "##\xa0Kiln\xa0hire\n\n-\xa0x\n-\xa0y\n\n```\n#\xa0no\n```"
    assert [(block.kind, block.text.strip()) for block in blocks_of(text)] == [
        ("heading", "## Kiln hire"),
        ("list_item", "-\xa0x"),
        ("list_item", "-\xa0y"),
        ("code", "```\n#\xa0no\n```"),
    ]


def test_each_kind_of_block_is_kept_as_it_was_written():
    text = "Kiln\n===\n\n|a|b|\n|-|-|\n|1|2|\n\n- x\n  - y\n- z\n\n```\n# no\n```\n\n> Hot.\n\nSee[^1]\n[^1]: Note"
    assert [(block.kind, block.text.strip()) for block in blocks_in(text.splitlines(keepends=True))] == [
        ("heading", "# Kiln"),
        ("table_header", "|a|b|\n|-|-|"),
        ("table_row", "|1|2|"),
        ("list_item", "- x\n  - y"),
        ("list_item", "- z"),
        ("code", "```\n# no\n```"),
        ("paragraph", "> Hot."),
        ("paragraph", "See[^1]"),
        ("footnote", "[^1]: Note"),
    ]


@pytest.mark.parametrize(
    ("head", "line"),
    [("|a|b|c|d|\n|-|-|-|-|\n", "| Kiln | Shelf | Glaze | Cone |\n"), ("", "- Let the kiln cool first\n")],
)
def test_a_long_table_or_list_takes_a_small_multiple_of_its_size(tmp_path, head, line):
    path = tmp_path / "long.md"
    path.write_text(head + line * 8000)
    original = Original(path, path.name, Settings())
    # The first reading loads what every reading shares.
    steps.extract("markdown", original, None)
    tracemalloc.start()
    try:
        packed = stored_parts.pack(steps.extract("markdown", original, None))
        reading = steps.assemble("markdown", original, stored_parts.slices_of([packed]), {}).reading
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert reading.text == (head + line * 8000).strip()
    assert peak < 25 * path.stat().st_size


def test_one_long_block_is_not_parsed_again_for_every_piece(monkeypatch):
    parser_class = type(MarkdownIt().block)
    parse, sizes = parser_class.parse, []
    monkeypatch.setattr(parser_class, "parse", lambda *given: sizes.append(len(given[1])) or parse(*given))
    (block,) = blocks_in(["```\n", *["a line\n"] * 2000])
    assert sum(sizes) < 4 * len(block.text)


def test_a_part_of_many_slices_comes_back_whole():
    part = Part([Block("paragraph", f"a\n{n}") for n in range(4500)], [Notice("Faint.")], [Scan("1", 1)])
    assert stored_parts.unpack(stored_parts.pack(part)) == part
