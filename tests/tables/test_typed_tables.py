"""From a table's cells to its typed columns and its totals."""

import random
from datetime import date
from decimal import Decimal

import pytest

from postil.tables.typed_tables import typed_tables
from postil.text.cells import Cell, Row
from postil.text.tables import Slice, Table


def typed(header, rows, file_format="markdown", **facts):
    made = [Row.of([cell if isinstance(cell, Cell) else Cell(str(cell)) for cell in row]) for row in rows]
    table = Table([Row.of_texts(header)], 0, 0, width=len(header), slices=[Slice.of(made)], **facts)
    return typed_tables([table], file_format)[0]


def values_of(cells, name="Amount", **facts):
    return typed([name], [[cell] for cell in cells], **facts).columns[name].values.to_pylist()


def totals_of(rows):
    table = typed([f"c{place}" for place in range(len(rows[0]))], rows)
    return [place for place, is_total in enumerate(table.arrow["_total"].to_pylist()) if is_total]


# A star marks the rows that are totals.
TABLES = {
    "labelled": "Rope,120 / Tar,45 / *Total,999",
    "in another language": "Восток,10 / Запад,20 / *Итого,30",
    "first": "*Whole county,2100 / North,900 / South,800 / West,400",
    "last and unnamed": "Men,412 / Women,433 / *Everyone,845",
    "nested": "Cash,11 / Stock,23 / *Total current,34 / Land,50 / Plant,7 / *Total fixed,57 / *Total assets,91",
    "above their parts": "*World,9133 / *Europe,5022 / France,2917 / Spain,2105 / *Asia,4111 / Laos,1508 / Iran,2603",
    "under headings": "Income, / Fees,1204 / Rent,377 / *,1581 / Costs, / Pay,911 / Tax,48 / *,959",
    "carried": "a,17 / b,25 / *Carried forward,42 / *Brought forward,42 / c,9 / *Total,51",
    "carried in unknown words": "a,1713 / b,2504 / *Siirto,4217 / *Siirto,4217 / c,9",
    "rounded": "a,10.4 / b,20.3 / c,5.1 / *Total sales,35.9",
    "beside a rate": "a,120,5% / b,45,7% / *Total sales,165,6%",
    "invoice": "Desk,100 / *Subtotal,100 / VAT,20 / *Total due,120",
    "in Hungarian": "a,10 / b,20 / *Összesen,30",
    "in spaced letters": "a,10 / b,20 / *合 計,30",
    "a German invoice": "Tau,100 / Teer,50 / *Nettobetrag,150 / MwSt,30 / *Bruttobetrag,180",
    "statistics under a total": "a,120 / b,45 / c,30 / *Total,195 / *Average,65 / *Max,120",
    "an average": "a,120 / b,45 / c,31 / *Average,65",
    "a rating": "Good,12 / Poor,3 / Average,9",
    "a first name": "Ann,12 / Bo,20 / Max,20",
    "next month's rent": "Rent,1250.55 / *Subtotal,1250.55 / Rent,1250.55 / Fee,75 / *Subtotal,1325.55",
    "a name with a hyphen": "Paint,40 / All-purpose cleaner,40 / Brush,12",
    "numbered alike": "Invoice 1,1257 / Invoice 2,731 / Invoice 3,1988 / Invoice 4,400",
    "a ledger": "2026-01-03,Hull,1257 / 2026-01-09,Mast,731 / 2026-02-01,Paid,1988 / 2026-02-04,Sail,400",
    "of one day": "*2026-01-03,World,1988 / 2026-01-03,East,1257 / 2026-01-03,West,731",
    "a company": "Shell,410 / Total Energies,377 / Eni,95",
    "a company of that name": "Shell,410 / Total,377 / Eni,95",
    "a count": "a,1 / b,2 / c,3",
    "round prices": "a,12.50 / b,12.50 / c,25.00",
    "a kind of loss": "Van,Total,900 / Car,Partial,150 / Bus,Partial,75",
}


@pytest.mark.parametrize("name", TABLES)
def test_totals_are_told_from_their_parts(name):
    lines = TABLES[name].split(" / ")
    rows = [line.removeprefix("*").split(",") for line in lines]
    assert totals_of(rows) == [place for place, line in enumerate(lines) if line.startswith("*")]


@pytest.mark.parametrize(("pages", "totals"), [([1, 1, 1, 2, 2], [2, 3]), ([1] * 5, [])])
def test_a_small_sum_is_known_to_be_carried_by_the_page_break_that_it_crosses(pages, totals):
    lines = [("Touw", "17"), ("Teer", "25"), ("Transport", "42"), ("Transport", "42"), ("Pek", "9")]
    rows = [Row("\t".join(line), page=page) for line, page in zip(lines, pages, strict=True)]
    table = Table([Row.of_texts(["Post", "Bedrag"])], 0, 0, width=2, slices=[Slice.of(rows)])
    are_totals = typed_tables([table], "pdf")[0].arrow["_total"].to_pylist()
    assert [place for place, is_total in enumerate(are_totals) if is_total] == totals


@pytest.mark.parametrize(("name", "cells"), [("Step", ["1.1", "1.2", "1.10"]), ("Version", ["3.9", "3.11"])])
def test_versions_stay_text_though_they_are_bare_numbers(name, cells):
    assert values_of(cells, name) == cells


def test_few_lists_of_random_amounts_are_given_a_total():
    chance = random.Random(1)
    lists = [[[chr(0x3B1 + at), chance.randint(1, 500)] for at in range(chance.randint(3, 30))] for _ in range(300)]
    assert sum(bool(totals_of(rows)) for rows in lists) <= 2


def test_every_subtotal_of_a_long_list_is_found_without_its_label():
    chance = random.Random(2)
    rows, places = [], []
    for _ in range(100):
        amounts = [chance.randint(100, 9999) for _ in range(chance.randint(2, 30))]
        rows += [*(["x", amount] for amount in amounts), ["", sum(amounts)]]
        places.append(len(rows) - 1)
    assert totals_of(rows) == places


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ([Cell("1.23", "1.234"), Cell("2,5")], [Decimal("1.234"), Decimal("2.5")]),
        ([Cell("8", "7699"), Cell("1K", "1200")], [7699, 1200]),
        ([Cell("12%", "0.1234"), Cell("0%", "0.004")], [Decimal("12.34"), Decimal("0.4")]),
        ([Cell("0.3", "0.30000000000000004")], [Decimal("0.3")]),
        ([Cell("9 kg", "9"), Cell("500 g", "500")], [9000, 500]),
        ([Cell("3/4/26", "2026-03-04")], [date(2026, 3, 4)]),
        ([Cell("26:30", "PT95400S"), Cell("9:15", "PT33300S")], [26.5, 9.25]),
        ([Cell("5", "5"), Cell("7", "7"), Cell("=A1+A2")], [5, 7, None]),
    ],
)
def test_a_sheets_stored_value_counts_and_not_what_it_shows(cells, values):
    assert values_of(cells) == values


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Freight per order", [40, None, 7]),
        ("Total number", [40, None, 7]),
        ("Order number", [40, 40, 7]),
        ("Order no.", [40, 40, 7]),
    ],
)
def test_a_merged_amount_counts_once_and_a_merged_key_names_each_row(name, values):
    assert values_of([Cell("40", rows=2), Cell("40", is_repeat=True), "7"], name) == values


@pytest.mark.parametrize(("last", "values"), [("300", [2000, None, 300]), ("2001", [2000, 2000, 2001])])
def test_a_merged_number_is_a_year_only_among_years(last, values):
    assert values_of([Cell("2000", rows=2), Cell("2000", is_repeat=True), last]) == values


def test_a_file_with_semicolons_has_decimal_commas():
    assert values_of(["1,250", "2,500"], decimal_mark=",") == [1.25, 2.5]


def test_a_name_is_the_same_with_a_link_and_with_a_decomposed_accent():
    assert set(values_of(["Orléans", "Orle\u0301ans", "[Orléans](https://example.com/)", "*Orléans*"])) == {"Orléans"}


def test_a_sheets_asterisks_and_underscores_are_its_own():
    cells = ["__init__", "C:\\*.txt", "*x*", "a &amp; b"]
    assert values_of(cells, file_format="csv") == cells
