import csv
import io
from itertools import product

import pytest

from tests.support.saved import lines, read_bytes

ROWS = [
    ["Name", "Price", "Note"],
    ["Zoë", "1,50", 'say "hi"; leave'],
    ["René", "007", "two\nlines"],
    ["Léa", "2,5", ""],
]
TABLE = [
    *("| Name | Price | Note |", "| --- | --- | --- |", '| Zoë | 1,50 | say "hi"; leave |'),
    *("| René | 007 | two lines |", "| Léa | 2,5 |  |"),
]


def read(data):
    return read_bytes(data, "a.csv")


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    ("encoding", "line_end"),
    # With lone carriage returns, three accents are too few for chardet to tell Windows' code page from an old Mac's.
    [
        *product(["utf-8", "utf-8-sig", "utf-16"], ["\n", "\r\n", "\r", "\r\r\n"]),
        *product(["cp1252"], ["\n", "\r\n", "\r\r\n"]),
    ],
)
def test_separators_encodings_and_line_ends_give_the_same_text(separator, encoding, line_end):
    file = io.StringIO()
    csv.writer(file, delimiter=separator, lineterminator="\n").writerows(ROWS)
    found = read(file.getvalue().replace("\n", line_end).encode(encoding))
    assert (lines(found), found.warnings) == (TABLE, [])


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("sep=:\na:b\n1,5:2\n", "| 1,5 | 2 |"),
        ("1,5;2,5\n3,5;4,5\n", "| 3,5 | 4,5 |"),
        ('a,b\n="007",x\n', "| 007 | x |"),
        ('a, b\n1, "x, y"\n', "| 1 | x, y |"),
        ('a,b\n"x" ,2\n', "| x | 2 |"),
        ('a,b\n5" disk,2\n', '| 5" disk | 2 |'),
        ("a,tags\n1,x;y;z\n2,u;v;w\n", "| 2 | u;v;w |"),
        ("Note\nhot, dry\ncold\nwet\nmild, grey\n", "| mild, grey |"),
        (f"a,b\n1,{'x' * 200_000}\n", f"| 1 | {'x' * 200_000} |"),
    ],
    ids=lambda text: text[:12],
)
def test_awkward_files_are_cut_in_the_right_places(text, last):
    found = read(text)
    assert (lines(found)[-1], found.warnings) == (last, [])


def test_an_unclosed_quotation_mark_spoils_one_line_and_is_reported():
    found = read('a,b\n1,"open\n2,x\n3,"y"\n')
    assert lines(found)[2:] == ['| 1 | "open |', "| 2 | x |", "| 3 | y |"]
    assert "line 2" in found.warnings[0]


@pytest.mark.parametrize(
    "text",
    [
        "Acme,10\nBorg,20\nCole,5\n",
        "02.01.2026;Rent;-950,00\n03.01.2026;Salary;2.400,00\n04.01.2026;Fee;n/a\n",
        "Acme,Overdue\nBorg,Paid\nAcme,Paid\nCole,Overdue\n",
        "Ann,1984\nBob,1990\nCy,2001\n",
        "Ann,Lee,Oslo,Norway,Sales,42\nBob,Ray,Bonn,Germany,Stores,37\n",
    ],
)
def test_a_first_row_that_is_like_the_others_is_no_header(text):
    header, _rule, *rows = lines(read(text.encode()))
    assert (header.strip("| "), len(rows)) == ("", text.count("\n"))


@pytest.mark.parametrize(
    "header",
    [
        *(f"Branch,{name}" for name in ["2026", "1890", "2026-01", "12.2025", "12/2025", "31/12/2026", "2024-2025"]),
        *(f"Branch,{name}" for name in ["19%", "18-24", "65+", "10,20", "Score,1", "2025,10%"]),
        "name,0",
        ",0",
    ],
)
def test_figures_that_are_unlike_those_below_or_form_a_series_name_columns(header):
    figures = ",7" * header.count(",")
    first, *_ = lines(read(f"{header}\nEast{figures}\nWest{figures}\n".encode()))
    assert first == f"| {header.replace(',', ' | ')} |"


@pytest.mark.parametrize(
    "text",
    [
        "Nr,Wer,Sales,Sales\nNr,Wer,Q1,Q2\n1,Ann,2,3\n2,Bob,5,6\n",
        "Question,Yes,No\nSmoker,Yes,\nDriver,,No\nOwner,Yes,\n",
        "Wer,Wo,Was\nAnn,Oslo,Tee\nWer,Wo,Was (neu)\nBob,Bonn,Eis\n",
    ],
)
def test_names_that_ticks_or_another_header_repeat_are_still_the_header(text):
    first, *_ = lines(read(text.encode()))
    assert first.startswith(f"| {text.split(',')[0]} |")


@pytest.mark.parametrize("first", ["01.02.2026", "0.5", "1609459200", "SKU100"])
def test_a_title_over_two_columns_of_figures_leaves_them_two(first):
    found = read(f"Visitors\n{first},12\n{first},25\n{first},7\n".encode())
    assert lines(found)[-1] == f"| {first} | 7 |"


@pytest.mark.parametrize(
    "amounts",
    [
        ["10,50", "1.020,25", "35"],
        ["1,200", "$12,000.50", "350"],
        ["10,50", "n/a", "3,10"],
        ["0,125", "1,5", "0,0375"],
        ["10,50 EUR", "3,10 EUR"],
    ],
)
def test_a_single_column_keeps_the_commas_of_its_amounts(amounts):
    found = read("\n".join(["Amount", *amounts]).encode())
    assert lines(found) == [f"| {cell} |" for cell in ["Amount", "---", *amounts]]
