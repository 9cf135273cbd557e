"""Which documents a query is taken to name."""

import unicodedata

import pytest

from tests.support.running import in_process

CLAUSES = """
# Payment

Invoices fall due after {days} days. {interest}

# Termination

Either party may end the contract on {days} days of written notice.

# Law

The laws of California govern the contract.
"""


def contract(title, parties, days):
    return f"# {title}\n\nThis {title} is made between {parties}.\n" + CLAUSES.format(
        days=days, interest="Late payments bear interest. " * 55
    )


def report(year, spending):
    cover = f"# Annual Report\n\nOf Norvale Foods for the fiscal year {year}."
    return f"{cover}\n\n# Spending\n\nCapital spending was {spending} million.\n\n# Staff\n\nWe employ {spending}0."


FILES = {
    "operating.md": "# Operating\n\nRestart the server when an alarm rings.",
    "Target.md": "Sales at Target rose, and the board of Target hired an American auditor.",
    "ledger.md": "Cash flow from operating activities met the target of our American branch. We met the best of them.",
    "ZENTRAVAHEALTH_2026.md": "Zentrava runs clinics.\n\n# Sales\n\nThe revenue of Zentrava rose.",
    "AMERICANFERRIES.md": "The revenue of American Ferries fell.",
    "kiln_log.md": "We lit the kiln at noon.",
    "BoltCo.md": "BoltCo makes bolts.",
    "WrenCo.md": "WrenCo makes nets.",
    "Müller_Vertrag.md": "Notice is three months.",
    unicodedata.normalize("NFD", "Schröder_Vertrag.md"): "Notice is six months.",
    "0041.md": contract("Supply Agreement", "Harlow Glass, Inc. and Quendon Labs, of California", 30),
    "0042.md": contract("License Agreement", "Harlow Glass, Inc. and Brisket Media", 60),
    "0043.md": contract("Supply Agreement", "Okonkwo Mills and Pardoe Farms, for Okonkwo", 90),
    "2019.md": report(2019, 41),
    "2020.md": report(2020, 57),
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with in_process(tmp_path_factory.mktemp("names"), workers=False) as running:
        for name, text in FILES.items():
            running.call("knowledge-add", text=text, filename=name, wait_seconds=0)
        tagged = {"filename": "tagged.md", "metadata": {"client": "Vexmoor"}, "wait_seconds": 0}
        running.call("knowledge-add", text="Fees are due in May.", **tagged)
        running.drain()
        yield running


def about(client, query, **scope):
    return {each["filename"][:4] for each in client.call("knowledge-search", query=query, **scope)["about"]}


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("Operating cash flow", set()),
        ("Cash Flow from Operating Activities", set()),
        ("One more thing. Operating cash flow", set()),
        ("what does Operating say of alarms?", {"oper"}),
        ("Target sales", {"Targ"}),
        ("Compare Zentrava and American Ferries revenue", {"ZENT", "AMER"}),
        ("revenue of the American branch", set()),
        ("Kiln temperature", set()),
        ("BoltCo and Target", {"Bolt", "Targ"}),
        ("what does Wren make?", {"Wren"}),
        ("Müller notice", {"Müll"}),
        ("Mueller notice", {"Müll"}),
        (unicodedata.normalize("NFD", "Müller notice"), {"Müll"}),
        ("Schröder notice", {"Schr"}),
        ("when are the fees of Vexmoor due?", {"tagg"}),
        ("notice in the agreement between Harlow Glass and Quendon Labs", {"0041"}),
        ("notice in the Harlow license agreement", {"0042"}),
        ("what notice must Harlow give?", {"0041", "0042"}),
        ("which contracts are governed by California law?", set()),
        ("Norvale's FY2019 capital spending", {"2019"}),
        ("Norvale capital spending in FY20", {"2020"}),
        ("Norvale capital spending in 2019 and 2020", {"2019", "2020"}),
        ("capital spending in 2019", set()),
        ("The mills of a town are old, as one Pardoe wrote, and " + "the river turns their wheels " * 12, set()),
    ],
)
def test_a_query_names_these_documents(client, query, named):
    assert about(client, query) == named


def test_a_document_outside_the_scope_is_not_named(client):
    assert about(client, "what notice must Harlow give?", path="0042.md") == {"0042"}


def test_the_words_that_name_a_contract_do_not_lead_to_its_preamble(client):
    query = "In the Supply Agreement between Okonkwo Mills and Pardoe Farms: how can it be ended?"
    hit = client.search(query)[0]
    assert (hit["filename"], hit["section"]) == ("0043.md", ["Termination"])


def test_a_lone_name_from_an_opening_is_still_looked_for(client):
    assert "Okonkwo" in client.search("on what notice does Okonkwo act?")[0]["text"]


PARTIES = ["Aldous", "Brambly", "Corvane", "Dunmore", "Elsting", "Farrowe", "Gantley", "Hobrook"]


@pytest.fixture(scope="module")
def data_room(tmp_path_factory):
    """Most filenames have "Agreement". All use the same terms, which one alone defines in its opening."""
    with in_process(tmp_path_factory.mktemp("room"), workers=False) as running:
        for party in PARTIES:
            kind = "Outsourcing" if party == "Dunmore" else "Supply"
            terms = ', as of May 1 (the "Effective Date"), for the Initial Term' if party == "Aldous" else ""
            text = contract(f"{kind} Agreement", f"{party} and Ulverton{terms}", 30)
            text += (
                f"\n# Term\n\n{'It is binding. ' * 60}The Initial Term of this Agreement runs from the Effective Date."
            )
            name = "scan0042" if party == "Hobrook" else f"{party} {kind} Agreement"
            running.call("knowledge-add", text=text, filename=f"{name}.md", wait_seconds=0)
        running.drain()
        yield running


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("When may a party end this Agreement?", set()),
        ("This Agreement begins on the Effective Date, and lasts for the Initial Term.", set()),
        ("When may a party end the Outsourcing Agreement?", {"Dunm"}),
        ("When may a party end the Brambly Agreement?", {"Bram"}),
    ],
)
def test_the_words_that_every_contract_has_name_none(data_room, query, named):
    assert about(data_room, query) == named
