import pytest
from hypothesis import given
from hypothesis import strategies as st

from postil.embedding.loading import embedder_for
from postil.formats.assembly import lay_out
from postil.models import DEFAULT_MODEL
from postil.text import markup
from postil.text.cells import Row
from postil.text.chunking import split
from postil.text.model import Block


def words(text):
    return len(text.split())


def real_tokens(text):
    return embedder_for(DEFAULT_MODEL).count_tokens(text)


def counts_gaps_too(text):
    """Like a byte-level tokenizer, for which the whole is more than its pieces."""
    return -(-len(text.encode()) // 4)


def texts(blocks, window):
    reading = lay_out(blocks)
    return [chunk.text(reading) for chunk in split(reading, words, window)]


WORDS = st.sampled_from(["kiln", "Glaze.", "cool,", "\n", "   ", "東京です。", "größer", "🙂", "x" * 900, "|", "1.5"])
PROSE = st.one_of(st.lists(WORDS, max_size=120).map(" ".join), st.text(max_size=60))
GROUPS = st.one_of(
    st.builds(
        lambda kind, text: [Block(kind, text)],
        st.sampled_from(["paragraph", "list_item", "code", "footnote", "furniture"]),
        PROSE,
    ),
    st.builds(lambda text, level: [markup.heading(text, level)], PROSE, st.integers(1, 4)),
    st.lists(st.lists(PROSE, min_size=1, max_size=4), min_size=1, max_size=5).map(markup.table),
)


@st.composite
def readings(draw):
    blocks = [block for group in draw(st.lists(GROUPS, max_size=7)) for block in group]
    page = 1
    for block in blocks:
        block.page = page = page + (draw(st.integers(0, 5)) == 0)
    return lay_out(blocks)


@pytest.mark.parametrize("count", [real_tokens, counts_gaps_too])
@given(reading=readings(), window=st.sampled_from([24, 64, 222]))
def test_chunks_hold_all_body_text_once_on_its_page_and_fit_the_window(count, reading, window):
    chunks = split(reading, count, window)

    body = "".join(reading.of(span) for span in reading.spans if span.kind != "furniture")
    assert "".join("".join(reading.text[c.start : c.end] for c in chunks).split()) == "".join(body.split())
    for chunk in chunks:
        own = reading.text[chunk.start : chunk.end]
        assert own.strip()
        assert chunk.text(reading).endswith(own)
        assert {span.page for span in reading.spans_in(chunk.start, chunk.end)} == {chunk.page}
        assert count(chunk.text(reading)) <= window


def test_a_heading_starts_a_chunk_and_names_its_section():
    titles = [("Kiln", 1), ("Firing", 2), ("Cones", 3), ("Cooling", 2)]
    reading = lay_out(b for title in titles for b in (markup.heading(*title), Block("paragraph", "Text.")))
    assert [chunk.section for chunk in split(reading, words, 100)] == [
        ("Kiln",),
        ("Kiln", "Firing"),
        ("Kiln", "Firing", "Cones"),
        ("Kiln", "Cooling"),
    ]


def test_a_heading_keeps_the_start_of_a_paragraph_that_fills_the_window():
    blocks = [markup.heading("Kiln care", 1), Block("paragraph", "Brush the shelves. Wash them. Dry them well.")]
    assert texts(blocks, 9) == ["# Kiln care\n\nBrush the shelves. Wash them.", "Dry them well."]


def test_a_paragraph_that_fits_a_chunk_is_not_cut():
    assert texts([Block("paragraph", "One two. Three four.")] * 2, 6) == ["One two. Three four."] * 2


def test_a_long_paragraph_is_cut_between_sentences_and_not_after_an_abbreviation():
    paragraph = Block("paragraph", "Load it. Use props, e.g. short ones. Close it.")
    assert texts([paragraph], 5) == ["Load it.", "Use props, e.g. short ones.", "Close it."]


def test_code_is_cut_between_lines():
    assert texts([Block("code", "if a: b\n  c. D\n  e f")], 4) == ["if a: b", "  c. D\n  e f"]


def test_every_chunk_of_a_table_has_its_header_and_whole_rows():
    chunks = texts(markup.table([["Cone", "Heat"], *([str(n), "hot"] for n in range(20))]), 25)
    assert len(chunks) == 7
    assert all(chunk.startswith("| Cone | Heat |\n| --- | --- |\n| ") and chunk.endswith("hot |") for chunk in chunks)


def test_a_header_is_not_left_behind_at_the_end_of_a_chunk():
    blocks = [Block("paragraph", "word " * 12), *markup.table([["Cone", "Heat"], ["6", "1222"]])]
    assert texts(blocks, 24)[1] == "| Cone | Heat |\n| --- | --- |\n| 6 | 1222 |"


def test_a_header_is_repeated_after_a_page_break_but_not_over_another_table():
    blocks = [
        *markup.table([["Cone"], ["6"]], 1),
        Block("furniture", "Page 1", 1),
        Block("table_row", "| 7 |", 2),
        Block("paragraph", "Next.", 2),
        Block("table_row", "| 8 |", 3),
    ]
    assert texts(blocks, 50)[1:] == ["| Cone |\n| --- |\n| 7 |\n\nNext.", "| 8 |"]


def test_every_chunk_of_a_table_has_the_scale_that_stands_above_it():
    table = markup.table([["Cone", "Sold"], *([str(n), "12"] for n in range(20))])
    chunks = texts([Block("paragraph", "word " * 20 + "(in millions)"), *table], 30)
    assert all(chunk.startswith("(in millions)\n| Cone | Sold |") for chunk in chunks[1:])


def test_a_shortened_header_keeps_the_years_in_its_lower_row():
    header = markup.table_header([Row.of_texts(["", *["Year ended in June"] * 2]), Row.of_texts(["", "2023", "2024"])])
    rows = [markup.table_row(Row.of_texts(["Clay", "1", "2"])) for _ in range(9)]
    assert texts([header, *rows], 30)[-1].startswith("|  | Year ended in June 2023 | 2024 |\n| Clay")


def test_a_wide_header_gives_up_its_rule_before_its_names():
    names = [f"c{n}" for n in range(10)]
    assert texts(markup.table([names, names, names]), 44)[-1].startswith(Row.of_texts(names).line() + "\n| c0")
    assert "| … |\n" in texts(markup.table([names, names, names]), 30)[-1]


@pytest.mark.parametrize("unit", ["x", "word ", "One two. ", " ", "\n"])
def test_the_text_given_to_the_tokenizer_grows_in_step_with_the_document(unit):
    def work(repeats):
        seen = []
        split(lay_out([Block("paragraph", f"a{unit * repeats}b")]), lambda text: seen.append(text) or words(text), 50)
        return sum(map(len, seen))

    assert work(40_000) <= 4.5 * work(10_000)
