"""What a typed phrase matches in a reading's visible text, and what it must not."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from postil.finding.bloom import may_hold, probes_of, sketch_of
from postil.finding.matcher import PhraseMatcher
from postil.finding.offsets import ByteOffsets
from postil.formats.assembly import lay_out
from postil.formats.plain.markdown import blocks_of
from postil.text.model import Block
from postil.text.phrases import Phrase
from postil.text.visible import Visible

PAGES = [
    Block("paragraph", "If it floods, the landlord shall", 1),
    Block("footnote", "[^1]: As defined.", 1),
    Block("paragraph", "- 7 -", 1),
    Block("furniture", "Lease of Quay House", 2),
    Block("paragraph", "not be liable for any inter-", 2),
    Block("furniture", "Lease of Quay House", 3),
    Block("paragraph", "ruption.", 3),
]


def found(written, typed, case_sensitive=False, whole_word=False):
    """The Markdown of each match. It also checks that the text's sketch would not have hidden them."""
    reading = lay_out(blocks_of(written) if isinstance(written, str) else written)
    visible = Visible.of(reading).text
    data, matcher = visible.encode(), PhraseMatcher(typed, case_sensitive, whole_word)
    offsets = ByteOffsets(data)
    matches = [reading.text[slice(*offsets.range_of(*each))] for each in matcher.matches(data, 0, len(data))]
    assert not matches or may_hold(sketch_of(visible), probes_of(matcher.phrase))
    return matches


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("the **Supplier** _then_ ~~pays~~ `it` all", "the Supplier then pays it all"),
        ("un**believ**able", "unbelievable"),
        ("un**believ****ab**le", "unbelievable"),
        ("the **Supplier** pays", "the **Supplier** pays"),
        ("see [the annex](https://example.org/a_(b)) here", "see the annex here"),
        ("see [the annex](https://example.org/a) here", "see [the annex](https://example.org/a) here"),
        ("run\n\n```sh\nmake\n```\n\nfirst", "run make first"),
        ("run\n\n```sh\nmake\n```\n\nfirst", "run\n```sh\nmake\n```\nfirst"),
        ("fees[^1] and rebates", "fees and rebates"),
        ("Smith &amp; Sons<br>Ltd", "Smith & Sons Ltd"),
        ("x `a &amp; b[^1]` y", "x a &amp; b[^1] y"),
        (r"a \*starred\* word", "a *starred* word"),
        ("one\n\n## Two\n\n- three\n- four", "one two three • four"),
        ("it\n\n> be\n> returned", "it be returned"),
        ("tenant’s “own” 5–7 − 2", 'tenant\'s "own" 5-7 - 2'),
        ("tenant's", "tenant’s"),
        ("oﬃce ｃｏｓｔｓ", "office costs"),
        ("Haft\xadpflicht\u200bversicherung", "Haftpflichtversicherung"),
        ("Mu\u0308ller’s cafe\u0301", "Müller's café"),
        ("Müller", "Mu\u0308ller"),
        ("الْمُدِيرُ العـــقد", "المدير العقد"),
        ("שָׁלוֹם", "שלום"),
        ("損害賠\n償", "損害賠償"),
        ("ｶﾞｲﾄﾞ", "ガイド"),
        ("손해배\n상금", "손해배상금"),
        ("inter-\nnational", "international"),
        ("inter\xad\nnational", "international"),
        ("non-\nexclusive", "non-exclusive"),
        ("international", "inter- national"),
        ("fee ( $ 5 ) , net", "fee ($5), net"),
        ("fee,net", "fee, net"),
        ("handlers[i](payload)", "handlers[i](payload)"),
        ("Hauptstraße", "HAUPTSTRASSE"),
        ("HAUPTSTRASSE", "Hauptstraße"),
        ("MAS-\nSAGE", "MASSAGE"),
        ("main-d’œuvre", "main-d'oeuvre"),
        ("manoeuvre", "manœuvre"),
        ("за\u0301мок", "замок"),
        ("rent—monthly", "rent--monthly"),
        ("rent -- monthly", "rent — monthly"),
        ("price* applies", "price* applies"),
    ],
)
def test_a_phrase_is_found_as_a_reader_sees_it(written, typed):
    assert found(f"Before {written} after.", typed) == [written]


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("15", "1.5"),
        ("1.5", "15"),
        ("clause 1. 5 days", "1.5"),
        ("1.5", "1. 5"),
        ("1 5", "15"),
        ("10²", "102"),
        ("10^2", "102"),
        ("1½", "11"),
        ("2*3*4", "234"),
        ("- 5 units", "-5"),
        ("5", "-5"),
        ("therapist", "the rapist"),
        ("the rapist", "therapist"),
        ("re-sign", "resign"),
        ("resign", "re-sign"),
        ("schön", "schon"),
        ("Masse", "Maße"),
        ("Maße", "Masse"),
        ("run -force", "run --force"),
        ("cafe\u0301", "cafe"),
        ("It fell. Net income rose.", ".NET"),
        ("snake_case_name", "snake case"),
        ("init", "__init__"),
        ("| 1 | 5 |\n|---|---|", "15"),
        ("| on | off |\n|---|---|", "on|off"),
        ("# A **bold** [link](https://example.org)", "example"),
        ("# A **bold** [link](https://example.org)", "*"),
        ("# A **bold** [link](https://example.org)", "#"),
        ("| a | b |\n|---|---|", "|"),
        ("| a | b |\n|---|---|", "-"),
        ("```python\nx = 1\n```", "python"),
    ],
)
def test_other_words_other_numbers_and_markup_are_no_match(written, typed):
    assert found(written, typed) == []


@pytest.mark.parametrize("typed", ["mode on|off", "mode | on|off", r"mode | on\|off", "mode\ton|off"])
def test_a_phrase_runs_across_cells(typed):
    assert found("| Flag | Values |\n|---|---|\n| mode | on\\|off |", typed) == [r"mode | on\|off"]


@pytest.mark.parametrize(
    "typed",
    [
        "shall not be",
        "shall - 7 - not be",
        "shall Lease of Quay House not be",
        "shall As defined. - 7 - Lease of Quay House not be",
        "any interruption",
    ],
)
def test_a_phrase_runs_over_a_page_with_or_without_what_stands_between(typed):
    assert len(found(PAGES, typed)) == 1


def test_a_running_header_is_found_on_each_page():
    assert found(PAGES, "quay house") == ["Quay House"] * 2


def test_a_phrase_does_not_run_past_a_paragraph():
    assert found("It shall\n\n7\n\nnot be.", "shall not") == []


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("1,250,000", "250,000"),
        ("250,000.50", "250,000"),
        ("un**lawful**", "lawful"),
        ("Haft\xadung", "Haft"),
        ("éa", "a"),
    ],
)
def test_a_whole_word_is_no_part_of_a_word_or_a_number(written, typed):
    assert (len(found(written, typed)), found(written, typed, whole_word=True)) == (1, [])


def test_a_space_at_the_end_of_a_phrase_counts():
    assert found("an art form, a party", " art") == [" art"]


def test_the_longest_query_is_found():
    text = "Größenordnungen " * 250
    assert len(found(text, text.strip())) == 1


def test_a_sketch_rules_out_words_that_stand_in_another_order():
    sketch = sketch_of(Visible.of(lay_out(PAGES)).text)
    assert not may_hold(sketch, probes_of(Phrase("liable landlord floods")))


PIECES = [
    "abc",
    "de",
    "F",
    "12",
    " ",
    "\n",
    "-",
    "-\n",
    "**",
    "_",
    "`",
    "|",
    "\\",
    "[",
    "](a.b)",
    "[^1]",
    "&amp;",
    "<br>",
]
PIECES += ["> ", "# ", ".", "ﬁ", "\xad", "e\u0301", "’", "鍵", "한", "ß", "İ", "…"]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join)
KINDS = st.sampled_from(["paragraph", "paragraph", "furniture", "footnote", "table_row", "code"])
BLOCKS = st.lists(st.builds(Block, KINDS, TEXTS), min_size=1, max_size=9)


@given(BLOCKS)
def test_the_visible_text_keeps_step_with_the_markdown(blocks):
    reading = lay_out([*blocks, Block("paragraph", "Z")])
    visible = Visible.of(reading)
    last, offset = len(visible.text) - 1, len(reading.text) - 1
    assert (visible.range_of(last, last + 1), visible.place_of(offset)) == ((offset, offset + 1), last)


@given(BLOCKS, st.data())
def test_what_is_copied_from_the_visible_text_is_found_and_no_sketch_hides_it(blocks, data):
    blocks = [Block("paragraph", "Start"), *blocks]
    reading = lay_out(blocks)
    start, end = sorted(data.draw(st.integers(0, len(reading.text))) for _ in range(2))
    typed = Visible.of(reading).words_in(start, end)
    if sum(map(str.isalnum, typed)) > 1:
        assert found(blocks, typed, case_sensitive=True)
