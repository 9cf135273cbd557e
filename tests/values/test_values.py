"""The recogniser of values, against what Babel writes for each locale, and against how people type."""

from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import pytest
from babel.dates import format_date
from babel.numbers import format_currency, format_decimal, get_decimal_symbol
from hypothesis import given, settings
from hypothesis import strategies as st

from postil.values.columns import Column, Conventions
from postil.values.dates import date_in
from postil.values.numbers import number_in
from postil.values.prose import states, values_in
from postil.values.times import seconds_in

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)
AMOUNTS = st.decimals(-(10**12), 10**12, places=2)
DAYS = st.dates(date(1931, 1, 1), date(2200, 1, 1))
LOCALES = st.sampled_from(["en_US", "en_IN", "de_DE", "fr_FR", "sv_SE", "pt_BR", "pl_PL", "nl_NL", "he_IL"])
ZEROS = st.sampled_from("0０٠۰०০๐")


def in_digits(text, zero):
    return text.translate({ord("0") + digit: ord(zero) + digit for digit in range(10)})


def read(*cells, name="", **usual):
    return Column(cells, name=name).read(Conventions(**usual))


@seeded
@given(AMOUNTS, LOCALES, ZEROS, st.sampled_from(["EUR", "USD", "GBP"]), st.sampled_from(["standard", "accounting"]))
def test_money_is_read_back_in_any_locale_and_digits(amount, locale, zero, currency, style):
    written = in_digits(format_currency(amount, currency, locale=locale, format_type=style), zero)
    assert number_in(written, get_decimal_symbol(locale)).value == amount


@seeded
@given(st.lists(AMOUNTS, max_size=6), LOCALES)
def test_one_cell_that_shows_the_decimal_mark_decides_its_column(amounts, locale):
    amounts = [*amounts, Decimal(1250), Decimal("0.5")]
    column = read(*(format_decimal(amount, "#,##0.##", locale) for amount in amounts))
    assert (column.values, column.doubts) == (amounts, [])


@seeded
@given(DAYS, st.sampled_from(["en_US", "en_GB", "de", "fr", "es", "it", "pt", "nl", "pl", "cs", "tr", "ja"]), ZEROS)
def test_a_date_with_a_named_month_is_read_back_alone_and_in_prose(day, locale, zero):
    written = in_digits(format_date(day, "long", locale), zero)
    assert (date_in(written).date(), [each.value for each in values_in(f"x {written}.")]) == (day, [day])


@seeded
@given(st.lists(DAYS, max_size=5), st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%m.%d.%Y", "%d.%m.%Y", "%m-%d-%Y"]))
def test_one_cell_that_shows_the_order_decides_its_column(days, spelling):
    days = [*days, date(2026, 3, 4), date(2026, 3, 25)]
    assert [each.date() for each in read(*(day.strftime(spelling) for day in days)).values] == days


@seeded
@given(st.datetimes(datetime(1950, 1, 1), datetime(2100, 1, 1)), st.integers(-48, 56))
def test_a_time_with_a_zone_is_given_in_utc(moment, quarters):
    zoned = moment.replace(tzinfo=UTC).astimezone(timezone(timedelta(minutes=15 * quarters)))
    assert read(zoned.isoformat()).values == [moment]


@seeded
@given(st.integers(0, 999), st.integers(0, 59), st.sampled_from(["{}:{:02}", "{}h {}m", "PT{}H{}M", "{} hours {} min"]))
def test_a_duration_is_read_in_each_spelling(hours, minutes, spelling):
    assert seconds_in(spelling.format(hours, minutes)) == 3600 * hours + 60 * minutes


@seeded
@given(st.lists(st.text("0123456789０.,:-+/() $%eETPMhkgCRD", max_size=12) | st.text(max_size=8), max_size=4))
def test_any_cells_give_a_value_each_or_are_text(cells):
    column = read(*cells)
    assert len(column.values) == (0 if column.kind == "text" else len(cells))
    assert all(0 <= each.start < each.end <= len(" ".join(cells)) for each in values_in(" ".join(cells)))


@pytest.mark.parametrize(
    ("cells", "values", "unit"),
    [
        (["5.00 DR", "900.00 CR", "1,400.00Dr"], [-5, 900, -1400], None),
        (["5.00", "900.00 CR"], [-5, 900], None),
        (["9 kg", "12kg", "900 g"], [9000, 12000, 900], "g"),
        (["1 crate", "12 crates"], [1, 12], "crates"),
        (["$2.5m", "$900K", "($1 billion)"], [2_500_000, 900_000, -(10**9)], "$"),
        (["CHF 1'200.–", "CHF 5.50"], [1200, 5.5], "CHF"),
        (["Rs. 12,34,567", "Rs. 5"], [1234567, 5], "Rs."),
        (["10", "05", "200", "9"], [10, 5, 200, 9], None),
        (["9:30", "26:15"], [9.5, 26.25], "hours"),
        (["45m", "2h"], [0.75, 2], "hours"),
        (["45m", "2km"], [45, 2000], "m"),
        (["100,00 H", "50,00 S"], [100, -50], None),
        (["100.00C", "50.00D"], [100, -50], None),
        (["100.00 DB", "50.00 CR"], [-100, 50], None),
        (["3 dB", "12 dB"], [3, 12], "dB"),
        (["1,200원", "50원"], [1200, 50], "원"),
        (["9 кг", "500 г"], [9000, 500], "г"),
        (["9V", "1 kV"], [9, 1000], "V"),
        (["$9/hr", "$12/hr"], [9, 12], "$/hr"),
        (["9 €/m²", "12 €/m²"], [9, 12], "€/m²"),
        (["Fr. 12.–", "Fr. 5.50"], [12, 5.5], "Fr."),
        (["1,2 Mio. €", "500 Tsd. €"], [1_200_000, 500_000], "€"),
        (["1 1/2", "2¼", "10"], [1.5, 2.25, 10], None),
        (["5 ft 11 in", "6 ft"], [71, 72], "in"),
        (["2.5", "2.50", "13"], [2.5, 2.5, 13], None),
        (["1h30", "10h00"], [1.5, 10], "hours"),
        (["1 Std. 30 Min.", "2 Std."], [1.5, 2], "hours"),
        (["1 Hour 30 Minutes", "2 Hours"], [1.5, 2], "hours"),
        (["1 day, 2:00:00", "3:00:00"], [26, 3], "hours"),
        (["9:30 am", "2 PM", "12:05 AM"], [time(9, 30), time(14), time(0, 5)], None),
    ],
)
def test_a_column_is_read_in_one_unit(cells, values, unit):
    column = read(*cells)
    assert (column.values, column.unit) == (values, unit)


@pytest.mark.parametrize(
    "cells",
    [
        ["+447700900123", "+1 555 123 456"],
        ["(555) 123-4567", "555-1234"],
        ["02134", "10001"],
        ["01", "02", "10"],
        ["1.2.10", "3.1.12"],
        ["1.1", "1.2", "1.10"],
        ["A12", "B7", "ALL-5"],
        ["12A", "14B", "1st"],
        ["12 Elm", "3 Oak"],
        ["1 Jan", "15 Jan"],
        ["3.2", "3.19", "3.20"],
        ["20.50 C", "21.00 C"],
        ["Due 2026-03-02", "Paid 2026-03-04"],
        ["450\n300", "120\n200"],
        ["10-20", "5+", "<5"],
    ],
)
def test_what_only_looks_like_numbers_stays_text(cells):
    assert read(*cells).kind == "text"


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("Mo, 02.03.2026", datetime(2026, 3, 2)),
        ("lundi 2 mars 2026", datetime(2026, 3, 2)),
        ("2 марта 2026 г.", datetime(2026, 3, 2)),
        ("2026. 03. 02.", datetime(2026, 3, 2)),
        ("02.03.2026 09:00 Uhr", datetime(2026, 3, 2, 9)),
        ("Mon, 02 Mar 2026 09:00:00 +0100 (CET)", datetime(2026, 3, 2, 8)),
        ("2026-06-02 09:00 MESZ", datetime(2026, 6, 2, 7)),
        ("2026-06-02 09:00 America/New_York", datetime(2026, 6, 2, 13)),
        ("2026-06-02T09:00+02:00[Europe/Paris]", datetime(2026, 6, 2, 7)),
    ],
)
def test_a_date_is_read_with_what_people_write_around_it(cell, moment):
    assert read(cell).values == [moment]


def test_a_columns_name_tells_versions_from_amounts():
    assert [read("3.9", "3.10", name=name).kind for name in ("Python version", "Price")] == ["text", "number"]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1,250", "2,500"], "no cell shows the decimal mark"),
        (["1.250", "2.500"], "It is taken for a point"),
        (["1.5", "2,5"], "both a decimal point and a decimal comma"),
        (["3/4/2026", "5/6/2026"], "the day or the month first"),
        (["3/4/2026", "25/6/2026", "26/6/2026", "6/25/2026"], "both orders"),
        (["$5", "€7"], "mixes $ and €"),
        (["00123", "4567890"], "begins with a zero"),
    ],
)
def test_what_the_cells_cannot_decide_is_named(cells, cause):
    (doubt,) = read(*cells).doubts
    assert cause in doubt


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("within thirty (30) days", {30}),
        ("a net loss of (30)", {30, -30}),
        ("a cap of $2.5 million.", {2_500_000}),
        ("USD 3m or 3m of cable", {3_000_000, 3}),
        ("the 31st day of March, 2027", {date(2027, 3, 31)}),
        ("this twenty-first day of\nJune 2020", {date(2020, 6, 21)}),
        ("from Sept. 3rd, 2020 to 3/4/21", {date(2020, 9, 3), date(2021, 3, 4), date(2021, 4, 3)}),
        ("One Hundred and Eighty days", {180}),
        ("Two Million Five Hundred Thousand Dollars ($2,500,000.00)", {2_500_000}),
        ("one and one-half percent, or half a million", {Decimal("1.5"), 500_000}),
        ("the third anniversary, for two one-year terms", {3, 2, 1}),
        ("10-20 units at -5 degrees", {10, 20, -5}),
        ("someone often attends", set()),
    ],
)
def test_prose_gives_its_numbers_and_dates(text, values):
    assert {each.value for each in values_in(text)} == values


def test_a_text_states_only_the_very_number():
    assert [states("at most $250,000.50", each) for each in (250000.5, 250000, 250, 520000.5)] == [True] + [False] * 3
