import pytest

from postil.errors import PostilError
from postil.review.fields import FieldDefinition
from postil.review.typed_values import is_stated, typed

TEXT, DATE, FLAG = (FieldDefinition(name="x", type=kind) for kind in ("text", "date", "boolean"))
MONEY = FieldDefinition(name="x", type="number", unit="USD")
EUROS = MONEY.but(unit="EUR")
DAYS = MONEY.but(unit="days")
CHOICE = FieldDefinition(name="x", type="choice", options=["Mutual", "One-way"])


@pytest.mark.parametrize(
    ("field", "given", "value"),
    [
        (MONEY, "$250,000", 250000),
        (MONEY, "USD 2.5 million", 2500000),
        (MONEY, "1.234,50", 1234.5),
        (MONEY, 0, 0),
        (MONEY, "250,000 dollars", 250000),
        (MONEY, "$1.125", 1.125),
        (EUROS, "EUR 250,000", 250000),
        (DATE, "the 31st day of March, 2027", "2027-03-31"),
        (TEXT.but(many=True), '["Acme", "Birch"]', ["Acme", "Birch"]),
        (DAYS, "30 days", 30),
        (DATE, "March 31, 2027", "2027-03-31"),
        (DATE, "31/3/2027", "2027-03-31"),
        (FLAG, "No", False),
        (CHOICE, " mutual", "Mutual"),
        (TEXT, "=Ohio", "=Ohio"),
        (TEXT.but(many=True), "Acme", ["Acme"]),
    ],
)
def test_a_value_is_taken_as_it_is_typed(field, given, value):
    assert repr(typed(field, given)) == repr(value)


@pytest.mark.parametrize(
    ("field", "given", "cause"),
    [
        (MONEY, "EUR 5", "counts in USD"),
        (MONEY, True, "takes a number"),
        (MONEY, 10**400, "at most"),
        (MONEY, float("nan"), "at most"),
        (DAYS, "3 months", "counts in days"),
        (DATE, "3/4/2027", "2027-03-04 or 2027-04-03"),
        (DATE, "12/31/35", "century"),
        (EUROS, "EUR 250.000", "250 or 250000"),
        (DAYS, "(30) days", "-30 or 30"),
        (DATE, "2027-02-30", "takes a date"),
        (CHOICE, "Both", "no option"),
        (TEXT, " ", "Give null"),
        (TEXT, ["a"], "`many`"),
        (TEXT, "a" * 2001, "2,000"),
    ],
    ids=range(14),
)
def test_what_is_no_value_or_could_be_two_is_refused(field, given, cause):
    with pytest.raises(PostilError, match=cause):
        typed(field, given)


@pytest.mark.parametrize(
    ("field", "value", "quotation", "stated"),
    [
        (MONEY, 2500000, "up to $2.5 million", True),
        (MONEY, 25000, "USD 250,000", False),
        (MONEY, 250, "USD 250,000", False),
        (MONEY, 1.5, "1,500 units", False),
        (MONEY, 1125, "$1.125 a share", False),
        (MONEY, 2125, "at 2.125%", False),
        (MONEY, 2.125, "zu 2,125 %", True),
        (EUROS, 250000, "bis 250.000 €", True),
        (EUROS, 250, "EUR 250.000", False),
        (DAYS, 30, "within thirty days", True),
        (DATE, "2027-03-31", "the 31st day of March, 2027", True),
        (DATE, "2030-03-31", "three years from 31 March 2027", False),
        (TEXT, "New York", "the laws of NEW YORK", True),
        (TEXT, "Kansas", "the laws of Arkansas", False),
        (FLAG, True, "true", None),
    ],
)
def test_a_value_is_stated_only_if_the_words_have_it(field, value, quotation, stated):
    assert is_stated(field, value, [quotation]) is stated
