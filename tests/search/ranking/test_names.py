"""Which words of a query are taken for the names of documents."""

import unicodedata

import pytest

from postil.embedding.loading import embedder_for
from postil.search.index.filters import Filter
from postil.search.index.reader import TableReader
from postil.search.ranking.question import questions_in
from postil.settings import DEFAULT_MODEL
from tests.support.running import in_process

FILES = {
    "operating.md": "# Operating\n\nRestart the server when an alarm rings.",
    "Target.md": "Sales at Target rose, and the board of Target hired an American auditor.",
    "ledger.md": "Cash flow from operating activities met the target of our American branch. We met the best of them.",
    "ZENTRAVAHEALTH_2026.md": "Zentrava runs clinics.\n\n# Sales\n\nThe revenue of Zentrava rose.",
    "AMERICANFERRIES.md": "The revenue of American Ferries fell.",
    "kiln_log.md": "We lit the kiln at noon.",
    "BoltCo.md": "BoltCo makes bolts.",
    "Müller_Vertrag.md": "Notice is three months.",
    unicodedata.normalize("NFD", "Schröder_Vertrag.md"): "Notice is six months.",
}


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    with in_process(tmp_path_factory.mktemp("names")) as running:
        files = {running.add(text, filename=name)["document_id"]: name[:4] for name, text in FILES.items()}
        workspace = running.workspace
        table = TableReader(workspace.writer.location, workspace.catalog.state.get().generation)

        def ask(query):
            questions = questions_in(query, embedder_for(DEFAULT_MODEL), table, Filter())
            return {files[each] for question in questions for each in question.documents}, questions

        yield ask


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
        ("Müller notice", {"Müll"}),
        ("Mueller notice", {"Müll"}),
        (unicodedata.normalize("NFD", "Müller notice"), {"Müll"}),
        ("Schröder notice", {"Schr"}),
    ],
)
def test_a_query_names_these_documents(ask, query, named):
    assert ask(query)[0] == named


def test_a_name_is_no_identifier_even_when_nothing_else_is_asked(ask):
    named, questions = ask("BoltCo and Target")
    assert named == {"Bolt", "Targ"}
    assert [question.terms.text for question in questions] == ["", ""]
