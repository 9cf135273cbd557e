"""The grid as a CSV file and as a workbook."""

import csv
import io

import httpx2
import pytest

import postil
from postil.application.client.linked_files import follow
from postil.errors import LimitExceeded
from tests.support.http import site
from tests.support.reviews import FIELDS, LEASE, Lease
from tests.support.running import in_process, serving
from tests.support.workbooks import sheets_of

TEXTS = ["=1+1", "{=1+1}", "@SUM(1)", "http://example.com/", "007", "<r><t>a</t></r>", "<r>&</r>"]
MARCH_31_2027 = 46477


@pytest.fixture(scope="module")
def lease(tmp_path_factory):
    """It has a cell of each status, and then the `TEXTS`, a negative number and a date before Excel's."""
    with in_process(tmp_path_factory.mktemp("files"), workers=False) as client:
        lease = Lease(client)
        texts = [{"name": f"text{number}", "type": "text"} for number in range(len(TEXTS))]
        others = [{"name": "loss", "type": "number"}, {"name": "built", "type": "date"}]
        client.call("define_fields", fields=[*texts, *others])
        lease.record("law", "Iowa", "law of Ohio")
        lease.record("expires", "2027-03-31", "ends on 31 March 2027")
        lease.record("cap", 250000, "capped at USD 250,000")
        for field, value in zip([*texts, *others], [*TEXTS, -1.25, "1850-05-01"], strict=True):
            assert lease.record(field["name"], value, "Acme lets", note="=2+2")["success"]
        lease.review("law", "reject", reason="It says Ohio")
        lease.review("expires", "approve")
        revised = LEASE.replace("250", "900")
        client.call("knowledge-add", text=revised, filename="=lease.md", replaces=lease.id, wait_seconds=0)
        client.drain()
        yield lease


@pytest.fixture(scope="module")
def sheets(lease):
    return sheets_of(lease.library.export_findings("xlsx"))


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def test_the_csv_has_only_the_values_that_hold_and_the_status_of_all(lease):
    (row,) = rows_of(lease.library.export_findings("csv"))
    assert [(row[field["name"]], row[f"{field['name']}.status"]) for field in FIELDS] == [
        ("", "rejected"),
        ("2027-03-31", "approved"),
        ("", "stale"),
        ("", "pending"),
    ]


def test_no_cell_of_the_csv_is_a_formula_and_a_negative_number_stays_one(lease):
    (row,) = rows_of(lease.library.export_findings("csv"))
    assert [row[name] for name in ("filename", "text0", "text2", "loss")] == [
        "'=lease.md",
        "'=1+1",
        "'@SUM(1)",
        "-1.25",
    ]


def test_the_workbook_types_the_values_that_hold_and_names_those_that_do_not(sheets):
    row = sheets["Findings"].rows[1]
    assert row[1:5] == ["REJECTED (was Iowa)", MARCH_31_2027, "STALE (was 250,000)", "Pending"]
    assert row[-2:] == [-1.25, "1850-05-01"]


def test_texts_stay_texts_in_the_workbook(sheets):
    assert [text.strip() for text in sheets["Findings"].rows[1][5:-2]] == TEXTS
    assert [sheet.attributes("f") for sheet in sheets.values()] == [[], [], []]


def test_a_value_links_to_its_evidence(lease, sheets):
    (row,) = lease.client.call("get_findings", detail="full")["rows"]
    place = [each["ref"] for each in sheets["Findings"].attributes("hyperlink")].index("C2")
    assert sheets["Findings"].links[place] == row["cells"]["expires"]["evidence"][0]["url"]


def test_the_headers_are_frozen(sheets):
    assert [sheets[name].attributes("pane")[0]["topLeftCell"] for name in ("Findings", "Evidence")] == ["B2", "B2"]


def test_the_second_sheet_has_quotations_and_statuses(sheets):
    assert [(row[3], row[5], row[7]) for row in sheets["Evidence"].rows[1:5]] == [
        ("Rejected", "law of Ohio", "Reviewer: It says Ohio"),
        ("Approved", "ends on 31 March 2027", ""),
        ("Stale", "[Before the revision] capped at USD 250,000", ""),
        ("Pending", "", ""),
    ]


def test_past_excels_limit_the_values_stay_and_the_links_are_text(lease, sheets, monkeypatch):
    monkeypatch.setattr("postil.application.grid.workbook._MAX_LINKS", 2)
    limited = sheets_of(lease.library.export_findings("xlsx"))
    assert (len(limited["Findings"].links), limited["Findings"].rows) == (2, sheets["Findings"].rows)
    assert limited["Evidence"].rows[-1][-1] == sheets["Evidence"].links[-1]
    assert "2 links" in limited["Key"].rows[-1][1]


def test_a_file_of_one_status_holds_no_other_value(lease):
    content = lease.library.export_findings("xlsx", status="approved", fields=["expires", "text0"])
    assert sheets_of(content)["Findings"].rows[1] == ["=lease.md", MARCH_31_2027, "Not included"]


def test_a_function_that_runs_out_of_time_names_the_command(lease, monkeypatch):
    token = lease.client.call("get_findings")["workbook_url"].split("/")[-2]
    monkeypatch.setattr("postil.application.client.findings_files._HOSTED_SECONDS", -1)
    monkeypatch.setattr(type(lease.client.store.backends), "stack", property(lambda _: object()), raising=False)
    with pytest.raises(LimitExceeded, match="--xlsx FILE"):
        follow(lease.client.store, token, "findings.xlsx", "")


@pytest.mark.parametrize("name", ["download_url", "workbook_url"])
def test_a_link_ends_with_its_key(tmp_path, name):
    with site(tmp_path) as server:
        key, secret = server.keys.create("guest")
        url = server.tool("get_findings", secret).json()[name]
        before = server.get(url).status_code
        server.keys.revoke(key.id)
        assert (before, server.get(url).status_code) == (200, 403)


@pytest.mark.slow
def test_a_connected_library_gets_what_lies_behind_the_link(tmp_path):
    with serving(tmp_path) as served, postil.connect(served.url) as library:
        library.add(text=LEASE, filename="lease.md")
        library.define_fields(fields=FIELDS)
        assert library.export_findings("csv") == httpx2.get(library.get_findings().download_url).content
        assert sheets_of(library.export_findings("xlsx"))["Findings"].rows[1][:2] == ["lease.md", "Pending"]
