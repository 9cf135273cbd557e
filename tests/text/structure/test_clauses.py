"""Which numbers are clauses, and where each stands."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from postil.formats.assembly import lay_out
from postil.outline.headings import extracted
from postil.text.chunking import split
from postil.text.model import Block
from postil.text.structure import openings
from postil.text.structure.citations import citation_as_typed
from postil.text.structure.lookup import Structure
from postil.text.structure.references import References
from tests.support import contracts
from tests.support.saved import read_bytes

TEXT = "The parties shall do all that is needed to give effect to this, at their own cost and in good time."


def structure_of(*paragraphs, name="deed.md"):
    return Structure(read_bytes("\n\n".join(paragraphs).encode(), name).reading)


def numbers(structure):
    return [section.number for section in structure.sections if section.number]


def outline(structure):
    clauses = [section for section in structure.sections if section.number]
    return [(sum(bool(above.number) for above in each.path()), each.number) for each in clauses]


def text_of(structure, typed):
    (section,) = structure.numbered(citation_as_typed(typed))
    return structure.text_of(section).strip()


def cited(structure):
    return [each.label for each in References(structure).between(0, len(structure.reading.text))]


@pytest.fixture(scope="module", params=contracts.WRITERS)
def agreement(request):
    return Structure(read_bytes(contracts.WRITERS[request.param](), request.param).reading)


def test_an_agreement_has_the_same_outline_in_every_format(agreement):
    assert outline(agreement) == contracts.OUTLINE


def test_it_cites_the_same_clauses_in_every_format(agreement):
    assert cited(agreement) == ["3.1", "2.1", "2.2(b)"]


def test_each_of_its_clauses_begins_a_chunk_under_its_title(agreement):
    chunks = split(agreement.reading, lambda text: len(text.split()), 200)
    (notice,) = [chunk for chunk in chunks if "Either party" in chunk.text(agreement.reading)]
    assert notice.section[-2:] == ("3. Ending", "3.1 Notice")


@pytest.mark.parametrize("before", ["as is set out in Section", "at the yearly rate of"])
def test_a_number_that_only_begins_a_line_is_no_clause(before):
    broken = f"1.1 Interest. The Hirer shall pay interest on all that is late, {before}\n1.2 or any higher one."
    structure = structure_of(f"1. Terms. {TEXT}", broken, f"1.2 Costs. {TEXT}", name="deed.txt")
    assert text_of(structure, "1.2").startswith("1.2 Costs.")


def test_a_table_of_contents_without_page_numbers_is_no_clauses():
    titles = ["1. Definitions", "2. Supply", "3. Price", "4. Liability"]
    structure = structure_of("\n".join(titles), *(f"{title}\n\n{TEXT} {TEXT}" for title in titles), name="deed.txt")
    assert (numbers(structure), TEXT in text_of(structure, "2")) == (["1", "2", "3", "4"], True)


@pytest.mark.parametrize(("then", "last_two"), [("(j)", ["1(i)", "1(j)"]), ("(ii)", ["1(h)(i)", "1(h)(ii)"])])
def test_what_follows_tells_a_letter_from_a_roman_numeral(then, last_two):
    items = [f"{label} {TEXT}" for label in [*(f"({letter})" for letter in "abcdefghi"), then]]
    assert numbers(structure_of(f"1. Duties. {TEXT}", *items, f"2. Law. {TEXT}"))[-3:-1] == last_two


def test_a_list_of_steps_in_a_manual_is_no_clauses():
    steps = "1. Unpack it.\n2. Plug it in.\n3. Close the door."
    assert numbers(structure_of("# Manual", TEXT, "## Setting up", steps, "## Care", TEXT)) == []


def test_recitals_do_not_hold_the_clauses_that_follow_them():
    lines = [f"A. {TEXT}", f"B. {TEXT}", *(f"{number}. {TEXT} {TEXT}" for number in (1, 2, 3, 4))]
    assert outline(structure_of(*lines, name="deed.txt")) == [(1, "1"), (1, "2"), (1, "3"), (1, "4")]


def test_clauses_are_found_where_a_file_has_lost_its_line_breaks():
    structure = structure_of(f"1. SUPPLY 1.1 Orders. {TEXT} 1.2 Delivery. {TEXT} 2. PRICE 2.1 Fees. {TEXT}")
    assert text_of(structure, "1.2") == f"1.2 Delivery. {TEXT}"


def test_an_article_has_its_title_from_the_next_line_and_its_first_subdivision_from_its_own():
    lines = ["ARTICLE I\nDEFINITIONS", f"Section 1.01 Terms. (a) {TEXT}", f"(b) {TEXT}", "ARTICLE II\nSALE", TEXT]
    structure = structure_of(*lines, name="deed.txt")
    assert outline(structure) == [(1, "Article I"), (2, "1.01"), (3, "1.01(a)"), (3, "1.01(b)"), (1, "Article II")]
    assert structure.sections[0].title == "ARTICLE I DEFINITIONS"


def test_numbers_may_run_on_through_parts():
    lines = ["PART 1", f"1. {TEXT}", f"2. {TEXT}", "PART 2", f"3. {TEXT}", f"4. {TEXT}"]
    assert outline(structure_of(*lines, name="deed.txt"))[3:] == [(1, "Part 2"), (2, "3"), (2, "4")]


def test_a_schedule_has_its_own_numbers_and_its_citations_stay_in_it():
    body = [f"1. Sale. {TEXT} See Section 2 of Schedule A.", f"2. Price. {TEXT}"]
    structure = structure_of(*body, "SCHEDULE A", f"1. Goods. {TEXT} See Section 2.", f"2. Packing. {TEXT}")
    references = References(structure).between(0, len(structure.reading.text))
    assert [structure.at(each.target.start).title for each in references] == ["2. Packing", "2. Packing"]


@pytest.mark.parametrize(
    ("lines", "typed"),
    [
        (["第一条 总则", "第二条 价款"], "第二条"),
        (["Статья 1. Предмет", "Статья 2. Цена"], "статья 2"),
        (["§ 1 Gegenstand", "§ 2 Preis"], "§ 2"),
        (["ARTICLE ONE - SALE", "ARTICLE TWO - PRICE"], "Article II"),
        (["Item 1. Business", "Item 1A. Risk Factors"], "item 1a"),
    ],
)
def test_a_number_is_known_however_it_is_spelt(lines, typed):
    assert text_of(structure_of(lines[0], TEXT, lines[1], TEXT, name="deed.txt"), typed).startswith(lines[1])


def test_a_heading_that_a_page_repeats_does_not_end_a_clause():
    def block(kind, text):
        return Block(kind, text, page=1, box=(0, 0, 1, 1), level=int(kind == "heading"))

    texts = ["# 1. SALE", TEXT, "# CONFIDENTIAL", "It goes on here.", "# 2. PRICE", TEXT]
    structure = Structure(lay_out(block("heading" if text[0] == "#" else "paragraph", text) for text in texts))
    assert text_of(structure, "1").endswith("It goes on here.")


@pytest.mark.parametrize("items", [("15. Exhibits", "16. Summary"), ("6. Reserved", "7. Financial Condition")])
def test_a_financial_statement_stands_under_its_own_title_and_not_under_the_item_before_it(items):
    def block(kind, text, page):
        return Block(kind, text, page=page, box=(0, 0, 1, 1), level=int(kind == "heading"))

    blocks = [block("heading", f"# Item {item}", 1) for item in items]
    blocks += [block("paragraph", TEXT, 1), block("paragraph", "KILNS INC. CONSOLIDATED BALANCE SHEETS", 2)]
    blocks += [block("table_header", "| Assets | 2026 |\n| --- | --- |", 2), block("table_row", "| Cash | 40 |", 2)]
    chunks = split(lay_out(blocks), len, 500)
    assert chunks[-1].section == ("KILNS INC. CONSOLIDATED BALANCE SHEETS",)


LABELS = ["1.", "2.", "1.1", "1.2", "2.1", "(a)", "(b)", "(i)", "(ii)", "A.", "ARTICLE I", "ARTICLE II", "Exhibit A"]
LINES = st.tuples(
    st.sampled_from(["", "# ", "## ", "- ", "| "]),
    st.sampled_from([*LABELS, ""]),
    st.sampled_from(["", " Title", " Title. (a) Text", f" {TEXT}", " see Section 1.1(a). 1.2 Next"]),
    st.sampled_from(["\n", "\n\n"]),
)


@given(st.lists(LINES, max_size=25))
def test_sections_nest_and_chunks_hold_every_word_whatever_the_numbers(lines):
    structure = structure_of("Deed", "".join(map("".join, lines)))
    reading = structure.reading
    for section in structure.sections:
        outer = section.parent or section
        assert outer.start <= section.start < section.anchor_end <= section.end <= outer.end
    chunks = split(reading, len, 300)
    assert "".join(reading.text[chunk.start : chunk.end] + " " for chunk in chunks).split() == reading.text.split()


def test_a_file_that_has_one_form_twice_has_its_clauses_twice():
    form = ["ARTICLE I SALE", "1.1 Goods", "1.1.1 Kind", TEXT * 2, "ARTICLE II PRICE", TEXT * 2]
    assert numbers(structure_of(*form, *form, name="deed.txt")) == ["Article I", "1.1", "1.1.1", "Article II"] * 2


def test_a_long_list_of_short_lines_is_no_clauses():
    assert numbers(structure_of("\n".join(f"{n}. Packed and fired" for n in range(1, 1500)), name="log.txt")) == []


@pytest.mark.parametrize(
    ("limit", "value", "kept"),
    [("_MOST_OPENINGS", 10, ["1", "1.1", "1.2", "2", "2.1", "2.2", "3", "3.1", "3.2"]), ("_MOST_CHARS", 100, [])],
)
def test_the_index_of_an_overlong_text_says_that_it_lacks_clauses(monkeypatch, limit, value, kept):
    monkeypatch.setattr(openings, limit, value)
    structure = structure_of(contracts.markdown().decode())
    (warning,) = extracted(structure, 1, 100)[1]
    assert (numbers(structure), "too long" in warning) == (kept, True)


def test_an_overlong_text_without_numbers_has_no_warning(monkeypatch):
    monkeypatch.setattr(openings, "_MOST_CHARS", 100)
    assert extracted(structure_of(TEXT, TEXT), 1, 100)[1] == []


def test_a_clause_in_capitals_that_cites_itself_is_one_clause():
    capitals = "1.2 LIABILITY. NO LIMIT THAT IS SET IN THIS SECTION 1.2 SHALL HOLD FOR FRAUD."
    assert numbers(structure_of(f"1.1 Sale. {TEXT}", capitals, f"1.3 Law. {TEXT}")) == ["1.1", "1.2", "1.3"]


def deed(first_words, *more):
    clauses = [f"{number} {TEXT}" for number in ("1.2", "2.1", "2.2", "2.3", "2.4")]
    return structure_of(f"1.1 {first_words}", *clauses, *more)


@pytest.mark.parametrize("words", ["Sections 2.1 through 2.4", "clauses 2.1-2.4", "Section 2.1 to Section 2.4"])
def test_a_range_cites_the_clauses_within_it(words):
    assert cited(deed(f"This is subject to {words}.")) == ["2.1", "2.2", "2.3", "2.4"]


def test_a_pair_is_no_range():
    assert cited(deed("This is subject to Sections 2.1 and 2.4.")) == ["2.1", "2.4"]


@pytest.mark.parametrize("typed", ["1.1(b)", "1.1(ii)"])
def test_a_subdivision_that_a_clause_only_cites_is_not_its_own(typed):
    structure = deed("This is subject to Section 2.1(b)(ii).")
    assert structure.numbered(citation_as_typed(typed)) == []


@pytest.mark.parametrize("words", ["Pay (a) rent and (b) gas.", "Save as in Section 2.1(b), pay (a) rent, (b) gas."])
def test_a_subdivision_within_a_sentence_gives_its_clause(words):
    assert text_of(deed(words), "1.1(b)") == f"1.1 {words}"


def test_an_item_of_a_schedules_short_list_gives_the_schedule():
    structure = deed("Prices are in paragraph 2 of Schedule 1.", "# Schedule 1", "1. Gas is free.", "2. Clay is not.")
    assert cited(structure) == ["Schedule 1"]
    assert structure.numbered(citation_as_typed("paragraph 3 of Schedule 1")) == []


def test_a_number_with_endless_subdivisions_is_no_clause():
    assert deed(TEXT).numbered(citation_as_typed("2.1" + "(a)" * 1200)) == []


def test_a_wide_and_sparse_table_has_no_clauses():
    """Trying its empty cells in every combination would take hours."""
    columns = 3000
    header, rule, row = "| h " * columns, "| --- " * columns, "|  " * (columns - 4) + "| 1.1 | Gas | Clay | Rent "
    assert numbers(structure_of(f"{header}|\n{rule}|\n{row}|")) == []


def test_a_web_pages_lettered_list_gives_its_clauses_their_letters():
    items = f"<li>Firing. {TEXT}<ol type=a><li>{TEXT}<li>Slowly. {TEXT}</ol><li>Cooling. {TEXT}<li>Paying. {TEXT}"
    assert numbers(structure_of(f"<html><ol>{items}</ol>", name="a.html")) == ["1", "1(a)", "1(b)", "2", "3"]


def test_a_web_pages_marks_lead_to_their_own_notes_where_two_have_one_number():
    marks = "<p>Rent<sup><a href=#a>1</a></sup><p>Gas<sup><a href=#b>1</a></sup>"
    structure = structure_of(f"<html>{marks}<p id=a>1 Weekly.<p id=b>1 Metered.", name="a.html")
    text = structure.reading.text
    targets = [each.target for each in References(structure).between(0, len(text))]
    assert [text[each.start : each.end] for each in targets] == ["[^1]: Weekly.", "[^1-2]: Metered."]


def citing(words):
    clauses = [f"Section 1. Term. {TEXT}", f"Section 2. Rent. {TEXT} {words}", f"Section 3. Law. {TEXT}"]
    return cited(structure_of(*clauses, "EXHIBIT A", TEXT))


@pytest.mark.parametrize(
    "words",
    [
        "Article 3 GDPR applies.",
        "Es gilt § 1 Abs. 2 BGB.",
        "See ERISA Section 3.",
    ],
)
def test_a_clause_of_a_law_that_is_named_by_its_initials_leads_nowhere(words):
    assert citing(words) == []


@pytest.mark.parametrize(
    ("words", "labels"),
    [
        ("EXCEPT IN SECTION 3 NO PARTY IS LIABLE.", ["3"]),
        ("Under this Section 3 ACME pays.", ["3"]),
    ],
)
def test_capitals_beside_the_contracts_own_clause_name_no_law(words, labels):
    assert citing(words) == labels
