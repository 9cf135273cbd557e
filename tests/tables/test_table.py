"""knowledge-table, through a client."""

import re

import pytest

from postil.formats.assembly import lay_out
from postil.text import markup
from postil.text.model import Block
from postil.text.tables import tables_in_markdown
from tests.support.running import in_process, run
from tests.support.samples import KILN

ORDERS = """# Orders

As of March.

| Customer | Net amount[^1] | Due | customer | |
|---|---|---|---|---|
| Acme \\| Sons | $1,749.10 | 25/03/2026 | a |
| Acme \\| Sons | $(0.90) | 04/03/2026 | b | x |
| Borg | see note | 1/4/26 | c |
| **Total** | **$1,748.20** | | |
"""
COLUMNS = {
    "grouped": (["$1,749", "(0.9)", "−1,200,000.25"], "DECIMAL(38,2)", [1749, -0.9, -1200000.25]),
    "shares": (["12%", "(3)%", "0.5 %"], "DECIMAL(38,1)", [12, -3, 0.5]),
    "german": (["1.234,50 €", "1.000", "7-"], "DECIMAL(38,2)", [1234.5, 1000, -7]),
    "spaced": (["1 234,5", "1\u00a0000", "0,125"], "DECIMAL(38,3)", [1234.5, 1000, 0.125]),
    "indian": (["12,34,567", "1'000", "USD 5"], "BIGINT", [1234567, 1000, 5]),
    "long": (["12345678901234567.89", "1", ""], "DECIMAL(38,2)", ["12345678901234567.89", 1, None]),
    "codes": (["02134", "10001", "94105"], "VARCHAR", ["02134", "10001", "94105"]),
    "clauses": (["1.2.10", "1.2.11", "3.1.12"], "VARCHAR", ["1.2.10", "1.2.11", "3.1.12"]),
    "spelled": (["March 4, 2026", "4-Mar-26", "4.3.2026"], "DATE", ["2026-03-04"] * 3),
    "american": (["3/4/2026", "3/25/2026", "n/a"], "DATE", ["2026-03-04", "2026-03-25", None]),
    "doubtful": (["3/4/2026", "5/6/2026", ""], "VARCHAR", ["3/4/2026", "5/6/2026", None]),
    "timed": (["2026-03-04 2:30 PM", "2026-03-04"], "TIMESTAMP", ["2026-03-04T14:30:00", "2026-03-04T00:00:00"]),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


@pytest.fixture(scope="module")
def client(folder):
    with in_process(folder, max_sql_seconds=3, max_sql_bytes=2**26) as running:
        yield running


@pytest.fixture(scope="module")
def orders(client):
    return {"document_id": client.add(ORDERS)["document_id"]}


def test_tables_are_listed_with_their_columns_and_what_does_not_fit(client, orders):
    listed = client.call("knowledge-table", **orders)
    (table,) = listed["tables"]
    assert (table["name"], table["title"], table["row_count"]) == ("t1", "Orders: As of March.", 4)
    assert [each["name"] for each in table["columns"]] == ["Customer", "Net amount", "Due", "customer_4", "column5"]
    assert table["columns"][1] == {"name": "Net amount", "type": "DECIMAL(38,2)", "unit": "$"}
    assert table["sample"][1] == ["Acme | Sons", -0.9, "2026-03-04", "b", "x"]
    (misfits,) = listed["warnings"]
    assert "1 cell" in misfits and "see note" in misfits


def test_a_sum_is_exact_and_a_row_can_be_cited(client, orders):
    sql = """SELECT sum("Net amount"), max(Due) FROM t1 WHERE Customer LIKE 'Acme%';"""
    answer = client.call("knowledge-table", **orders, sql=sql)
    assert (answer["rows"], answer["total"], len(answer["warnings"])) == ([[1748.2, "2026-03-25"]], 1, 2)
    answer = client.call("knowledge-table", **orders, sql="SELECT _start, _end FROM t1 WHERE Customer = 'Borg'")
    ((start, end),) = answer["rows"]
    assert client.read(**orders, start=start, end=end) == "| Borg | see note | 1/4/26 | c |"


def test_cells_are_typed_as_people_write_them(client):
    tables = [f"| {name} |\n|---|\n" + "".join(f"| {cell} |\n" for cell in each[0]) for name, each in COLUMNS.items()]
    listed = client.call("knowledge-table", document_id=client.add("\n".join(tables))["document_id"], detail="full")
    found = {
        table["columns"][0]["name"]: (table["columns"][0]["type"], [row[0] for row in table["sample"]])
        for table in listed["tables"]
    }
    assert found == {name: each[1:] for name, each in COLUMNS.items()}
    assert [warning.split('"')[1] for warning in listed["warnings"]] == ["american", "doubtful"]


def test_a_column_that_leaves_its_separators_open_follows_its_table(client, folder):
    (folder / "lager.csv").write_text("Lager 2026;;\n;;\nWare;Menge;Preis\nTon;1.200;3,50\nGlasur;2.500;12,25\n")
    document_id = client.add(file_path=str(folder / "lager.csv"))["document_id"]
    answer = client.call("knowledge-table", document_id=document_id, sql="SELECT sum(Menge * Preis) FROM t1")
    assert (answer["rows"], answer["warnings"]) == ([[34825]], [])


HEAD = "Region,Item,Amount\n"
PITFALLS = {
    "subtotals": (HEAD + "East,a,10\nEast,b,20\nEast Total,,30\nWest,a,5\n", "totals among its rows (1)"),
    "bare total": (HEAD + "East,a,10\nWest,b,20\n,,30\n", "totals among its rows (1)"),
    "total or row": ("Town,Amount\nOst,10\nWest,20\nSüd,5\nNord,35\n", "may be totals"),
    "blocks": (f"{HEAD}East,a,10\nEast,b,20\n\n{HEAD}West,a,5\nWest,b,7\n", "not in this query: t2"),
    "cut value": (HEAD + "East,a,10\nEast,b,1,200\nWest,a,5\nWest,b,7\n", "more cells than the header (1)"),
    "header or row": ("Acme,10,20\nBorg,7,15\nAcme,4,5\n", "first row is in no result"),
    "year or amount": ("Acme,2000\nBorg,1500\nCole,350\n", "first row is in no result"),
    "name or value": ("Acme,Overdue\nBorg,Paid\nAcme,Paid\n", "first row is in no result"),
    "row or header": ("Gruppe,1\nOst,5\nWest,7\n", "read without a header"),
    "one or two columns": ("Readings\n1,20\n2,35\n3,40\n", "If they part two columns"),
    "header or rest": ("Customer,Amount\nAcme,10\n\nBorg,Open\nCole,7\n", "t2 follows t1 directly"),
    "codes": ("Code,Amount\n1.1,10\n1.2,20\n1.10,5\n", "'1.1' and '1.10'"),
    "quote": (HEAD + 'East,"a,10\nEast,b,20\nWest,a,5\n', "never closed"),
}


def add_csv(client, folder, name, text):
    (folder / f"{name}.csv").write_text(text, encoding="utf-8")
    return {"document_id": client.add(file_path=str(folder / f"{name}.csv"))["document_id"]}


@pytest.mark.parametrize("name", PITFALLS)
def test_what_would_skew_a_sum_is_named(client, folder, name):
    text, words = PITFALLS[name]
    (warning,) = client.call("knowledge-table", **add_csv(client, folder, name, text), sql="FROM t1")["warnings"]
    assert words in warning


def test_a_repeated_header_is_no_row_and_a_count_from_one_is_no_total(client, folder):
    joined = add_csv(client, folder, "joined", "No,Amount\n1,10\n2,20\nNo,Amount\n3,5\n")
    answer = client.call("knowledge-table", **joined, sql="SELECT count(*), sum(Amount) FROM t1")
    assert (answer["rows"], answer["warnings"]) == ([[3, 35]], [])


@pytest.mark.parametrize("title", ["", "Orders of January\n\n"])
def test_a_file_without_a_header_keeps_its_first_row(client, folder, title):
    orders = add_csv(client, folder, "bare", title + "Acme,2026-01-02,10\nBorg,2026-01-03,20\nAcme,2026-01-04,5\n")
    answer = client.call("knowledge-table", **orders, sql="SELECT count(*), sum(column3) FROM t1")
    assert (answer["rows"], answer["warnings"]) == ([[3, 35]], [])


@pytest.mark.parametrize("row", ["Borg,pending", "Acme,TBD"])
def test_a_word_among_figures_after_an_empty_row_does_not_end_a_table(client, folder, row):
    orders = add_csv(client, folder, "gap", f"Customer,Amount\nAcme,10\n\n{row}\nCole,7\nDunn,1\n")
    assert client.call("knowledge-table", **orders, sql="SELECT count(*), sum(Amount) FROM t1")["rows"] == [[4, 18]]


@pytest.mark.parametrize(
    "text",
    [
        "Customer,Orders,Amount\nAcme,1,10\nBorg,2,20\n\nSite,kWh,Cost\nOslo,500,70\nBonn,700,90\n",
        "Customer,Amount\nAcme,10\nBorg,20\n\nSample,pH\nRain,5\nSea,8\n",
        "Customer,Amount\nAcme,10\nBorg,20\n\nProduct,litres\nOil,5\nMilk,8\n",
        "Customer,Amount\nAcme,10\nBorg,20\n\n\n\nTank,litres\nOil,5\nMilk,8\n",
    ],
)
def test_a_second_table_with_a_name_in_lower_case_stays_out_of_the_first(client, folder, text):
    both = add_csv(client, folder, f"both-{len(text)}", text)
    assert client.call("knowledge-table", **both, sql="SELECT count(*), sum(Amount) FROM t1")["rows"] == [[2, 30]]


def test_headers_that_markdown_states_are_not_doubted(client):
    text = "| Fruit | Price |\n|--|--|\n| Fig | 2 |\n\n| Isle | People |\n|--|--|\n| Skye | 9 |\n"
    assert client.call("knowledge-table", document_id=client.add(text)["document_id"], sql="FROM t1")["warnings"] == []


def test_a_year_beside_a_usual_name_is_a_header_beyond_doubt(client, folder):
    sales = add_csv(client, folder, "named", "Region,2026\nEast,1500\nWest,3200\n")
    assert client.call("knowledge-table", **sales, sql="FROM t1")["warnings"] == []


def test_a_year_over_other_figures_is_a_header_beyond_doubt(client, folder):
    sales = add_csv(client, folder, "year", "Branch,2026\nEast,10\nWest,25\n")
    assert client.call("knowledge-table", **sales, sql="FROM t1")["warnings"] == []


def test_a_name_in_bold_or_with_a_footnote_equals_the_plain_one(client):
    text = "| Name | Fee |\n|--|--|\n| **Acme**[^1] | 1 |\n| Acme[^1] | 2 |\n| Acme | 4 |\n| 2**3 | 8 |\n\n[^1]: Net."
    sql = "SELECT Name, sum(Fee) FROM t1 GROUP BY 1 ORDER BY 2"
    answer = client.call("knowledge-table", document_id=client.add(text)["document_id"], sql=sql)
    assert answer["rows"] == [["Acme", 7], ["2**3", 8]]


def test_a_table_goes_on_under_the_same_header_on_the_next_page():
    def table(page):
        return markup.table([["Port", "Fee"], ["a", "1"]], page)

    blocks = [*table(1), Block("furniture", "Page 1", 1), *table(2), markup.heading("Other", 1, 3), *table(3)]
    assert [each.row_count for each in tables_in_markdown(lay_out(blocks))] == [2, 1]


def test_long_results_come_in_pages_that_join_up(client, orders):
    pages = list(client.pages("knowledge-table", **orders, sql="SELECT range, repeat('é', 5) FROM range(2500)"))
    assert len(pages) > 1 and {page["total"] for page in pages} == {2500}
    assert [row[0] for page in pages for row in page["rows"]] == list(range(2500))
    long_cell = client.call("knowledge-table", **orders, sql="SELECT repeat('x', 90000), 0 / 0, INTERVAL 2 DAY")
    assert "cut" in long_cell["warnings"][0] and long_cell["rows"][0][0].endswith("…")


@pytest.mark.parametrize("sql", ["FROM range(9000) ORDER BY random()", "SELECT range FROM range(9000) GROUP BY 1"])
def test_the_pages_of_a_shuffled_or_unordered_query_have_each_row_once(client, orders, sql):
    pages = list(client.pages("knowledge-table", **orders, sql=sql))
    assert len(pages) > 1 and sorted(row[0] for page in pages for row in page["rows"]) == list(range(9000))


def test_a_query_that_changes_between_its_pages_is_a_conflict(client, orders):
    query = {**orders, "sql": "SELECT range, epoch_us(now()) FROM range(9000)"}
    cursor = client.call("knowledge-table", **query)["next_cursor"]
    assert client.refusal("knowledge-table", **query, cursor=cursor).code == "conflict"


@pytest.fixture(scope="module")
def sales(client, folder):
    rows = "Öst,a,10\nÖst,b,20\nÖst Total,,30\nWest,a,5\nWest,b,15\nWest Total,,20\nTotal,,50\n"
    return add_csv(client, folder, "sales", HEAD + rows)


@pytest.mark.parametrize(
    ("sql", "rows", "words"),
    [
        ("SELECT sum(Amount), count(*), max(Amount) FROM t1", [[50, 4, 20]], "left out"),
        ("SELECT 'Ö', sum(t1.Amount) FROM \"t1\"", [["Ö", 50]], "left out"),
        ("WITH t1 AS (FROM t1) SELECT sum(Amount) FROM (FROM t1 UNION ALL FROM t1)", [[100]], "left out"),
        ("SELECT max(share) FROM (SELECT Amount / sum(Amount) OVER () AS share FROM t1)", [[0.4]], "left out"),
        ("SELECT weighted_avg(Amount, 1) FROM t1", [[12.5]], "left out"),
        ("SELECT sum(Amount) / (SELECT Amount FROM t1 WHERE Region = 'Total') FROM t1", [[1]], "left out"),
        ("PIVOT t1 ON Item USING sum(Amount) ORDER BY 1", [["West", 5, 15], ["Öst", 10, 20]], "left out"),
        ("SELECT sum(Amount) FROM t1 WHERE Region = 'Total'", [[50]], "only rows of totals"),
        ("SELECT max(Amount) FILTER (Region = 'West Total') FROM t1", [[20]], "only rows of totals"),
        ("SELECT Amount FROM t1 WHERE Region LIKE 'West%'", [[5], [15], [20]], "WHERE NOT _total"),
    ],
)
def test_an_aggregate_never_mixes_totals_with_their_parts(client, sales, sql, rows, words):
    answer = client.call("knowledge-table", **sales, sql=sql)
    assert (answer["rows"], [words in warning for warning in answer["warnings"]]) == (rows, [True])


def test_a_query_that_names_total_gets_every_row(client, sales):
    answer = client.call("knowledge-table", **sales, sql="SELECT _total, sum(Amount) FROM t1 GROUP BY 1 ORDER BY 1")
    assert (answer["rows"], answer["warnings"]) == ([[False, 50], [True, 100]], [])


@pytest.mark.parametrize(("detail", "sampled"), [({}, 10), ({"detail": "brief"}, 0), ({"detail": "full"}, 12)])
def test_a_listing_has_samples_of_its_first_tables(client, detail, sampled):
    text = "".join(f"| Name {n} | Fee |\n|--|--|\n| a | 1 |\n\n" for n in range(12))
    listed = client.call("knowledge-table", document_id=client.add(text)["document_id"], **detail)
    assert ["sample" in table for table in listed["tables"]] == [True] * sampled + [False] * (12 - sampled)


def test_a_tables_scale_is_listed_and_told_with_its_sums(client):
    text = "(In millions)\n\n| Branch | Sales |\n|--|--|\n| East | 7 |\n| West | 2 |\n"
    document = {"document_id": client.add(text)["document_id"]}
    assert client.call("knowledge-table", **document)["tables"][0]["scale"].lower() == "in millions"
    assert "n millions" in client.call("knowledge-table", **document, sql="SELECT sum(Sales) FROM t1")["warnings"][0]


def test_a_query_reaches_nothing_but_the_tables(client, orders, folder):
    (folder / "private.csv").write_text("a\nsecret\n")
    for sql in (
        f"SELECT * FROM read_csv('{folder}/private.csv')",
        f"FROM '{folder}/private.csv'",
        f"SELECT * FROM glob('{folder}/*')",
        f"COPY t1 TO '{folder}/out.csv'",
        "SELECT * FROM read_text('http://127.0.0.1:9/a')",
        "LOAD httpfs",
        "SET memory_limit = '9GB'",
        "SELECT 1; SELECT 2",
        "DROP VIEW t1",
        "CREATE TABLE made AS PIVOT t1 ON Customer",
        "-- nothing",
    ):
        refusal = client.refusal("knowledge-table", **orders, sql=sql)
        assert re.search("Permission Error|Only one SELECT|requires the extension", refusal.message), refusal.message
    assert not (folder / "out.csv").exists()
    assert client.call("knowledge-table", **orders, sql="SELECT count(*) FROM t1")["rows"] == [[3]]


@pytest.mark.parametrize(
    ("sql", "setting"),
    [
        ("SELECT levenshtein(repeat('a', 500000), repeat('b', 500000))", "POSTIL_MAX_SQL_SECONDS"),
        ("SELECT length(repeat('x', 1500000000))", "POSTIL_MAX_SQL_BYTES"),
        ("SELECT list(repeat('x', 9000) || range) FROM range(1000000)", "POSTIL_MAX_SQL_BYTES"),
    ],
    ids=range(3),
)
def test_a_query_stops_at_a_limit_and_the_next_one_runs(client, orders, sql, setting):
    refusal = client.refusal("knowledge-table", **orders, sql=sql)
    assert (refusal.code, setting in refusal.message) == ("limit_exceeded", True), refusal.message
    assert client.call("knowledge-table", **orders, sql="SELECT count(*) FROM t1")["rows"] == [[3]]


def test_bad_input_names_its_cause(client, orders):
    message = client.refusal("knowledge-table", **orders, sql="SELECT Amount FROM t1").message
    assert "Binder Error" in message and '"Net amount" DECIMAL' in message
    assert "t1(" in client.refusal("knowledge-table", **orders, sql="SELECT * FROM orders").message
    assert "no pages" in client.refusal("knowledge-table", **orders, page=1).message
    assert "no table" in client.refusal("knowledge-table", document_id=client.add(KILN)["document_id"]).message


def test_the_command_lists_and_queries(orders, folder):
    words = ["table", orders["document_id"], "--store", folder / "store"]
    assert "Due DATE" in run(*words).stdout
    assert run(*words, "SELECT count(Due) AS n FROM t1").stdout.split() == ["n", "3"]
