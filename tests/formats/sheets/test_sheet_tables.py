"""Titles and headers, which CSV and XLSX find in the same way."""

import pytest

from postil.text.chunking import split
from tests.support import office
from tests.support.saved import lines, of_kind, read_bytes

HEADER = ["Kiln", "Cone", "Hours"]
BODY = [[f"Kiln {number}", number % 11, 8] for number in range(100)]


@pytest.fixture(params=["csv", "xlsx"])
def read(request):
    def read(rows):
        if request.param == "xlsx":
            return read_bytes(office.sheet(rows), "a.xlsx")
        return read_bytes("".join(",".join(map(str, row)) + "\n" for row in rows), "a.csv")

    return read


def names(found):
    return [header.split("\n")[0] for header in of_kind(found, "table_header")]


@pytest.mark.parametrize(
    "titles", [[], [[], []], [["Firing log"]], [["Firing log", "", ""], ["Printed", "2024-03-01"], []]]
)
def test_every_chunk_of_rows_has_the_header_even_below_titles(read, titles):
    found = read([*titles, HEADER, *BODY])
    assert of_kind(found, "paragraph") == [" | ".join(filter(None, row)) for row in titles if row]
    chunks = [chunk.text(found.reading) for chunk in split(found.reading, lambda text: len(text.split()), 80)]
    assert len(chunks) > 10
    assert all("| Kiln | Cone | Hours |\n| --- | --- | --- |\n| Kiln " in chunk for chunk in chunks)


@pytest.mark.parametrize(
    ("rows", "header"),
    [
        ([["", "Good", "Bad"], ["Gas", "quick", "dear"], ["Wood", "cheap", "slow"]], "|  | Good | Bad |"),
        ([["Kiln", 2023, 2024], ["Gas", 1, 2], ["Wood", 3, 4]], "| Kiln | 2023 | 2024 |"),
        ([["Kiln", 1, 2], ["Gas", 5, 6], ["Wood", 7, 8]], "| Kiln | 1 | 2 |"),
        ([[1.5, 2], [3, 4], [5, 6]], "|  |  |"),
        ([["Kiln"], ["Gas"], ["Wood"]], "| Kiln |"),
        ([["", "", "Kiln", "", "Cone"], ["", "", "Gas", "", 6]], "| Kiln | Cone |"),
        ([["a", "b", "c", "d", "e"], *[["x", 1]] * 9], "| a | b | c | d | e |"),
    ],
)
def test_the_header_is_found(read, rows, header):
    assert names(read(rows)) == [header]


@pytest.mark.parametrize("length", [3, 100])
def test_a_second_table_has_its_own_header(read, length):
    found = read([HEADER, *BODY[:length], [], ["Glazes"], ["Glaze", "Price"], ["Ash", 4], ["Tin", 9]])
    assert names(found) == ["| Kiln | Cone | Hours |", "| Glaze | Price |"]
    assert of_kind(found, "paragraph") == ["Glazes"]


def test_a_blank_row_among_the_data_starts_no_table(read):
    found = read([HEADER, *BODY[:5], [], ["Broken", "n/a", "-"], *BODY[5:9], [], ["Total", 5, 9]])
    assert names(found) == ["| Kiln | Cone | Hours |"]
    assert len(of_kind(found, "table_row")) == 11


def test_a_column_that_first_shows_far_down_is_kept(read):
    found = read([HEADER, *BODY, ["Last", 1, 2, "", "cracked"]])
    assert names(found) == ["| Kiln | Cone | Hours |  |"]
    assert lines(found)[-1] == "| Last | 1 | 2 | cracked |"


POTTERS = [["Potter", "Wheel", "Clay"], ["Ann", "Kick", "Red"], ["Bo", "Electric", "White"], ["Cy", "Hand", "Grey"]]


@pytest.mark.parametrize(
    ("between", "second"),
    [
        ([[], []], [["Glaze", "Finish", "Hue"], ["Ash", "Matt", "Green"], ["Tin", "Gloss", "Cream"]]),
        ([[]], [["Glaze", "Finish"], ["Ash", "Matt"], ["Tin", "Gloss"]]),
        ([[]], [["Glaze", "Finish", "Jars"], ["Ash", "Matt", 4], ["Tin", "Gloss", 9]]),
        ([[]], [["Customer", "City", "Wish"], ["Di", "Leeds", "Mugs"], ["Ed", "York", "Bowls"]]),
        ([[], ["Buyers"]], [["Name", "Town", "Wish"], ["Di", "Leeds", "Mugs"], ["Ed", "York", "Bowls"]]),
        ([[]], [["Potter", "Day", "Shift"], ["Di", "Monday", "Late"], ["Ed", "Friday", "Early"]]),
    ],
)
def test_a_second_table_under_one_of_words_has_its_own_header(read, between, second):
    found = read([*POTTERS, *between, *second])
    assert names(found) == ["| Potter | Wheel | Clay |", f"| {' | '.join(second[0])} |"]


@pytest.mark.parametrize("between", [[[]], [[], ["Apprentices"]]])
def test_a_group_of_rows_of_words_starts_no_table(read, between):
    found = read([*POTTERS, *between, ["Di", "Treadle", "Black"], ["Ed", "Kick", "Buff"], ["Flo", "Hand", "Red"]])
    assert names(found) == ["| Potter | Wheel | Clay |"]


@pytest.mark.parametrize("titles", [[], [["Firings", "", "", "Glazes"]], [["Stock"], []]])
@pytest.mark.parametrize("last", [["Salt", 2], ["Salt", 2, "", "Iron", 1], ["", "", "", "Iron", 1]])
def test_tables_side_by_side_are_parted(read, titles, last):
    rows = [["Kiln", "Cone", "", "Glaze", "Price"], ["Gas", 6, "", "Ash", 4], ["Wood", 10, "", "Tin", 9], last]
    found = read([*titles, *rows])
    assert names(found) == ["| Kiln | Cone |", "| Glaze | Price |"]
    assert {"| Gas | 6 |", "| Tin | 9 |"} < set(lines(found))


def test_years_label_the_rows_of_a_table_at_the_side(read):
    found = read([["Kiln", "Cone", "", "Year", "Pots"], ["Gas", 6, "", 2023, 40], ["Wood", 10, "", 2024, 25]])
    assert names(found) == ["| Kiln | Cone |", "| Year | Pots |"]


def test_an_empty_column_stays_where_it_may_or_may_not_part_tables(read):
    found = read(
        [["Kiln", "Fuel", "", "Potter", "Town"], ["Big", "Gas", "", "Di", "York"], ["Old", "Oil", "", "Ed", "Ely"]]
    )
    assert lines(found)[-1] == "| Old | Oil |  | Ed | Ely |"


def test_an_empty_column_within_a_table_parts_nothing(read):
    found = read([["Kiln", "Cone", "", "Hours", "Cost"], ["Gas", 6, "", 8, 40], ["Wood", 10, "", 30, 25]])
    assert names(found) == ["| Kiln | Cone | Hours | Cost |"]


def test_a_group_name_reaches_each_of_its_columns_without_merged_cells(read):
    rows = [
        ["", "Gas", "", "Wood", ""],
        ["Month", "Good", "Bad", "Good", "Bad"],
        ["May", 1, 2, 3, 4],
        ["June", 5, 6, 7, 8],
    ]
    assert names(read(rows)) == ["|  | Gas | Gas | Wood | Wood |"]
