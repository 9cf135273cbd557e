import pytest

from postil.finding.quotations import Quotations
from postil.formats.assembly import lay_out
from postil.text.model import Block

READING = lay_out(
    [
        Block("paragraph", "The **Tenant’s** deposit is $1,250,000. It is unlawful to sublet. The Tenant shall", 1),
        Block("furniture", "Lease, page 1", 1),
        Block("paragraph", "give ninety days of written notice. The Tenant shall pay the rent ... monthly.", 2),
    ]
)
QUOTATIONS = Quotations(READING)


def written(quote):
    return [[READING.text[start:end] for start, end in place.parts] for place in QUOTATIONS.places(quote)]


def test_a_quotation_is_placed_in_the_markdown():
    assert written("the tenant's deposit") == [["The **Tenant’s** deposit"]]


@pytest.mark.parametrize(
    "words",
    [
        "at most [*] of the Products, [*], a year",
        "pays [***] within [***] days",
        "pays $***, and then $***.",
        "a fee (5%)*, and a tax (6%)*.",
        "is (a)*(b)*(c) or 2*3*4",
        "is 2**3**4",
        'marked ("*") or ("*")',
    ],
)
def test_a_quotation_keeps_the_stars_that_the_page_shows(words):
    (place,) = Quotations(lay_out([Block("paragraph", f"It {words}", 1)])).places(f"It {words}")
    assert place.text == f"It {words}"


def test_every_place_is_given_with_its_page():
    assert [place.page for place in QUOTATIONS.places("The Tenant shall")] == [1, 2]


def test_its_text_leaves_out_the_header_that_it_runs_past():
    assert [place.text for place in QUOTATIONS.places("shall give ninety")] == ["shall give ninety"]


@pytest.mark.parametrize("dots", ["…", " ... ", " [...] ", " . . . "])
def test_dots_stand_for_what_is_left_out(dots):
    assert written(f"{dots}shall give{dots}notice{dots}") == [["shall\n\nLease, page 1\n\ngive", "notice"]]


def test_the_parts_are_taken_as_near_together_as_they_stand():
    (place,) = QUOTATIONS.places("The Tenant … the rent")
    assert READING.text[place.start : place.end] == "The Tenant shall pay the rent"


def test_the_dots_may_be_the_documents_own():
    assert written("rent ... monthly") == [["rent ... monthly"]]


@pytest.mark.parametrize("quote", ["250,000", "$1,250", "lawful to sublet", "notice … deposit", "…", " ", ""])
def test_a_quotation_that_would_mislead_has_no_place(quote):
    assert QUOTATIONS.places(quote) == []


@pytest.mark.parametrize(
    ("quote", "meant"),
    [
        ("give sixty days of written notice", "give ninety days of written notice"),
        ("deposit is $250,000", "deposit is $1,250,000"),
        ("lawful to sublet", "unlawful to sublet"),
    ],
)
def test_the_nearest_wording_is_the_documents_own(quote, meant):
    assert QUOTATIONS.nearest(quote).text == meant


def test_nothing_is_near_to_words_that_the_document_lacks():
    assert QUOTATIONS.nearest("Arbitration takes place in the city of Geneva") is None
