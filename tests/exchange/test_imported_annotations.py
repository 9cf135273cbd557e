"""Other tools' annotations within Postil, and Postil's labels in theirs."""

from pathlib import Path

from postil.application.client.exchanging import export_corpus
from postil.exchange.archive import opened
from postil.exchange.importing import Import
from tests.exchange.test_corpus import LEASE, data_of, packed, span
from tests.support.running import in_process
from tests.support.samples import pdf
from tests.support.sessions import Session

NAMES = ["Hire", "Sale"]


def imported(client, path: Path):
    with opened(path, client.store.settings) as archive:
        job = Import(client.workspace, archive, None)
        ids = {key: job.admit(key).document.id for key in archive.corpus.annotated_docs}
        client.drain()
        assert job.apply({key: client.workspace.catalog.require_readable(each) for key, each in ids.items()}) == {}
    client.drain()
    return job.tally


def page_of(index, words):
    tokens = [{"x": 72 + 40 * at, "y": 80, "width": 30, "height": 12, "text": word} for at, word in enumerate(words)]
    return {"page": {"width": 612, "height": 792, "index": index}, "tokens": tokens}


def test_imported_annotations_are_listed_filtered_by_and_shown_on_hits(idle, tmp_path):
    rent, pages = LEASE.index("Rent"), ["Scrape the hull", "and paint it."]
    across = {"v": 2, "p": {"0": {"b": [80, 72, 190, 92], "t": "1-2"}, "1": {"b": [80, 72, 190, 92], "t": "0-1"}}}
    corpus = {
        "version": "3.0",
        "doc_labels": {},
        "text_labels": {
            "1": {"id": "1", "text": "Payment Terms", "label_type": "SPAN_LABEL"},
            "2": {"id": "2", "text": "Upkeep", "label_type": "TOKEN_LABEL"},
        },
        "annotated_docs": {
            "lease": {
                "content": LEASE,
                "labelled_text": [span(1, "1", "Rent is due monthly.", rent, rent + 20, long_description="Cashflow")],
            },
            "manual.pdf": {
                "content": "Nowhere in the file",
                "pawls_file_content": [page_of(index, text.split()) for index, text in enumerate(pages)],
                "labelled_text": [
                    {"id": 2, "annotationLabel": "2", "rawText": "the hull and paint", "annotation_json": across},
                    span(3, "1", "Nowhere", 0, 7),
                ],
            },
        },
    }
    path = packed(tmp_path / "in.zip", corpus, **{"lease": b"\0", "manual.pdf": pdf(*pages)})
    assert "The text of 1 annotations was not found" in imported(idle, path).warnings[-1]
    imported(idle, path)

    result = idle.call("list_annotations")
    by_text = {" ".join(each["text"].split()): each for each in result["annotations"]}
    assert (result["total"], set(by_text)) == (3, {"Rent is due monthly.", "the hull and paint", "Nowhere"})
    clause = by_text["Rent is due monthly."]
    assert (clause["categories"], clause["summary"], clause["session_id"]) == (["Payment Terms"], "Cashflow", None)
    assert idle.read(clause["document_id"], start=clause["start"], end=clause["end"]) == clause["text"]
    assert by_text["Nowhere"]["start"] is None
    assert idle.call("list_annotations", category="Upkeep")["total"] == 1
    assert idle.refusal("list_annotations", category="payment terms").valid_options == ["Payment Terms", "Upkeep"]

    (hit,) = idle.search("anything", category="Payment Terms", min_relevance=0)
    assert [(each["labels"], each["start"]) for each in hit["annotations"]] == [(["Payment Terms"], clause["start"])]
    assert idle.search("cashflow")[0]["document_id"] == clause["document_id"]
    idle.call("knowledge-remove", document_id=clause["document_id"], confirm=True)
    assert idle.call("list_annotations")["total"] == 2


def test_imported_annotations_go_on_to_the_next_version_and_into_its_export(idle, tmp_path):
    text = "Hire terms apply.\n\nSale terms apply."
    labels = {"1": {"id": "1", "text": "Title", "label_type": "SPAN_LABEL"}}
    marks = [span(name, "1", name, text.index(name), text.index(name) + 4) for name in NAMES]
    documents = {"terms": {"content": text, "labelled_text": marks}}
    corpus = {"version": "3.0", "doc_labels": {}, "text_labels": labels, "annotated_docs": documents}
    imported(idle, packed(tmp_path / "in.zip", corpus, terms=b"\0"))
    (old,) = idle.every("documents", "knowledge-show")
    revised = "A preface.\n\nHire terms apply.\n\nLoan terms apply."
    new = idle.call("knowledge-add", text=revised, filename="new.txt", replaces=old["document_id"], wait_seconds=0)
    idle.drain()

    (carried,) = idle.every("annotations", "list_annotations")
    assert (carried["document_id"], carried["text"], carried["start"]) == (new["document_id"], "Hire", 12)
    assert [each["text"] for each in idle.every("annotations", "list_annotations", not_carried=True)] == ["Sale"]
    tally = export_corpus(idle.store.settings, tmp_path / "out.zip", lambda *_: None)
    exported = data_of(tmp_path / "out.zip")["annotated_docs"]["new.txt"]["labelled_text"]
    assert [(each["annotationLabel"], each["rawText"]) for each in exported] == [("Title", "Hire")]
    assert tally.warnings == ["new.txt: the export leaves out 1 note whose text a revision changed."]

    start = revised.index("Loan")
    Session(idle, document_id=new["document_id"]).call("annotate_chunk", start=start, end=start + 4, notes="Title")
    assert idle.every("annotations", "list_annotations", not_carried=True) == []


def test_every_category_of_a_chunk_is_a_label_in_an_export_and_comes_back_as_one_annotation(idle, tmp_path):
    added = idle.call("knowledge-add", text=LEASE, filename="lease.md", wait_seconds=0)
    idle.drain()
    session = Session(idle, document_id=added["document_id"], unit="row")
    chunk_id = session.chunk_with("Rent")["chunk_id"]
    session.annotate(chunk_id, categories=["fee_schedule", "footnotes"], labels=["Fee Schedule"])
    assert export_corpus(idle.store.settings, tmp_path / "out.zip", lambda *_: None).annotation_count == 1
    marked = data_of(tmp_path / "out.zip")["annotated_docs"]["lease.md"]["labelled_text"]
    assert [each["annotationLabel"] for each in marked] == ["Fee Schedule", "Footnotes"]
    assert marked[0]["annotation_json"] == marked[1]["annotation_json"] and marked[0]["id"] != marked[1]["id"]

    with in_process(tmp_path / "other", workers=False) as other:
        assert imported(other, tmp_path / "out.zip").warnings == []
        (back,) = other.call("list_annotations")["annotations"]
    assert back["categories"] == ["fee_schedule", "footnotes"]
