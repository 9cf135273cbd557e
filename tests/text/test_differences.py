"""What a diff reports, wherever the pages fall."""

import pytest

from postil.formats.assembly import lay_out
from postil.formats.plain.markdown import blocks_of
from postil.text.differences import differences
from postil.text.model import Block
from postil.text.tables import tables_in_markdown

CLAUSE = "The tenant pays the rent monthly. Late payment bears interest at four percent a year."
HEADER = "| Item | Fee |\n| --- | --- |"


def changes(old, new):
    old, new = lay_out(old), lay_out(new)

    def text(reading, passage):
        return passage and " ".join(map(reading.of, passage.spans))

    found = differences(old, tables_in_markdown(old), new, tables_in_markdown(new))
    return [(text(old, before), text(new, after)) for before, after in found]


def paged(*pages, footer="Lease, Rev 2, page {page} of {count}"):
    blocks = []
    for page, markdown in enumerate(pages, start=1):
        blocks += [Block(block.kind, block.text, page) for block in blocks_of(markdown)]
        blocks.append(Block("furniture", footer.format(page=page, count=len(pages)), page))
    return blocks


def broken(text, before):
    head, _, tail = text.partition(f" {before}")
    return paged(f"Terms.\n\n{head}", f"{before}{tail}\n\nSigned.")


@pytest.mark.parametrize("word", ["tenant", "rent", "Late", "year"])
@pytest.mark.parametrize("old", [paged(f"Terms.\n\n{CLAUSE}", "Signed."), broken(CLAUSE, "interest")])
def test_a_paragraph_that_a_page_breaks_elsewhere_has_not_changed(old, word):
    assert changes(old, broken(CLAUSE, word)) == []


@pytest.mark.parametrize("word", ["Late", "percent"])
def test_a_broken_paragraph_that_changed_is_one_change(word):
    revised = CLAUSE.replace("four", "nine")
    assert changes(broken(CLAUSE, "rent"), broken(revised, word)) == [(CLAUSE, revised)]


def test_a_sentence_that_a_column_breaks_has_not_changed():
    assert changes(paged(CLAUSE), paged(CLAUSE.replace(" interest", "\n\ninterest"))) == []


def test_paragraphs_on_either_side_of_a_break_stay_two():
    old, new = paged("Rent is $5.\n\nNotice is 30 days.", "End."), paged("Rent is $6.", "Notice is 60 days.\n\nEnd.")
    assert changes(old, new) == [("Rent is $5.", "Rent is $6."), ("Notice is 30 days.", "Notice is 60 days.")]


def test_a_tables_repeated_header_and_a_footnote_may_fall_elsewhere():
    old = paged(f"{HEADER}\n| Fax[^1] | 1 |\n| Port | 2 |\n\n[^1]: Net.", f"{HEADER}\n| Rack | 3 |")
    new = paged(f"{HEADER}\n| Fax[^1] | 1 |\n\n[^1]: Net.", f"{HEADER}\n| Port | 2 |\n| Rack | 4 |")
    assert changes(old, new) == [("| Rack | 3 |", "| Rack | 4 |")]


def test_another_count_of_pages_changes_no_footer():
    assert changes(paged("One.\n\nTwo.", "Three."), paged("One.", "Two.", "Three.")) == []


@pytest.mark.parametrize("footer", ["Rev 2, page {page}", "Page {page} Rev 2"])
def test_a_changed_footer_is_one_change(footer):
    old, new = (paged("One.", "Two.", "Three.", footer=each) for each in (footer, footer.replace("2", "3")))
    assert changes(old, new) == [(footer.format(page=1), footer.replace("2", "3").format(page=1))]


def test_changes_come_in_reading_order():
    old, new = (paged(f"Rent is ${n}.\n\n[^1]: Due on day {n}.", f"Notice is {n} days.") for n in (5, 6))
    assert [after for _, after in changes(old, new)] == ["Rent is $6.", "[^1]: Due on day 6.", "Notice is 6 days."]


@pytest.mark.parametrize(
    ("old", "new", "count"),
    [
        ("The tenant's fee", "The **tenant’s** fee", 0),
        ("損害賠\n償", "損害\n賠償", 0),
        ("|a|b|\n|-|-|\n|1|2|", "| a | b |\n| --- | --- |\n| 1 | 2 |", 0),
        ("|a|b|\n|-|-|\n|1||", "|a|b|\n|-|-|\n||1|", 1),
        ("아버지가 방에", "아버지 가방에", 1),
        ("It is 1.5", "It is 15", 1),
        ("the Company", "the company", 1),
        ("The fee is due", "The fee is ~~due~~", 1),
        ("[Pay](https://example.org/a)", "[Pay](https://example.org/b)", 1),
    ],
)
def test_only_what_changes_the_meaning_counts(old, new, count):
    assert len(changes(blocks_of(old), blocks_of(new))) == count
