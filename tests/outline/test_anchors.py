import pytest

from postil.formats.assembly import lay_out
from postil.formats.plain.markdown import blocks_of
from postil.outline.anchors import Anchors
from postil.outline.headings import extracted
from postil.text.model import Block
from postil.text.structure.lookup import Structure


def found(markdown, string, **options):
    reading = lay_out(blocks_of(markdown))
    anchor = Anchors(reading).find(string, **options)
    return anchor and reading.text[anchor.start : anchor.end + 6]


@pytest.mark.parametrize(
    ("written", "asked"),
    [
        ("Terms of\nthe lease", "Terms of the lease"),
        ("Inter-\nnational waters", "International waters"),
        ("Inter\xadnational waters", "Inter-\nnational waters"),
        ("Oﬃce ﬂoors", "Office floors"),
        ("The buyer’s “rights” – all", 'The buyer\'s "rights" - all'),
        ("Fees[^1] and **rebates** due", "Fees and rebates due"),
        ("See [the annex](https://example.com/a) here", "See the annex here"),
        ("Plain title", "## PLAIN title"),
        ("第二章 総則", "第二章総則"),
    ],
)
def test_typography_and_marks_do_not_matter(written, asked):
    assert found(f"Before it.\n\n{written} after.", asked) == f"{written} after"


@pytest.mark.parametrize(
    "contents",
    ["Scope ........ 3\n\nTerm ........ 4", "Scope 3\nTerm 4", "- [Scope](#scope)\n- [Term](#term)", "Scope\n\nTerm"],
)
@pytest.mark.parametrize("mark", ["## ", ""])
def test_a_heading_wins_over_the_contents_and_over_mentions(contents, mark):
    text = f"Contents\n\n{contents}\n\nThe scope is wide.\n\n{mark}Scope\n\nBody one.\n\n{mark}Term\n\nRest."
    assert found(text, "Scope") == f"{mark}Scope\n\nBody"
    assert found(text, "Term") == f"{mark}Term\n\nRest"


def test_a_repeated_heading_is_told_by_page_or_by_what_precedes_it():
    reading = lay_out(Block("heading", "# Summary", page, level=1) for page in (1, 2, 3))
    anchors = Anchors(reading)
    assert [anchors.find("Summary", **each).page for each in ({}, {"page": 3}, {"after": 0})] == [1, 3, 2]


def test_a_whole_word_wins_over_part_of_one():
    assert found("Partial refunds.\n\nSee part two.", "part") == "part two."


def test_the_nearest_candidates_are_offered():
    reading = lay_out(blocks_of("# Limitation of Liability\n\nNone.\n\n# Governing Law\n\nEngland."))
    nearest = Anchors(reading).nearest("Limitations on liabilty")[0]
    assert reading.text[nearest.start : nearest.end].strip() == "Limitation of Liability"
    assert Anchors(reading).nearest("zzzz qqqq") == []


def test_titles_lose_their_marks_but_not_their_names():
    reading = lay_out(blocks_of("# **Fees**[^1] for [members](#m)\n\n### `max_depth` and a*b"))
    entries = extracted(Structure(reading), 1, 500)[0].entries
    assert [each.title for each in entries] == ["Fees for members", "max_depth and a*b"]
