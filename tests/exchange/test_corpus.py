"""Export and import, through the commands."""

import json
import zipfile

import pytest

from postil.errors import PostilError
from postil.exchange.archive import opened
from postil.settings import Settings
from tests.support.running import in_process, run, run_json
from tests.support.samples import Scanned, pdf

MANUAL = pdf("# Hulls\nScrape the barnacles off.\nThen paint twice.", Scanned("# Engines\nChange the impeller."))
FEES = "# Fees\n\n| Item | Fee |\n| --- | --- |\n| Berth | $40[^1] |\n\n[^1]: Per night.\n"
LEASE = "Lease\n\nRent is due monthly.\n\nNotice\n\nGive ninety days.\n\nNotice\n\nNotices go by post."


def described(postil):
    """All that must survive, without ids."""
    documents = postil.every("documents", "knowledge-show")
    names = {each["document_id"]: postil.read(each["document_id"]) for each in documents}
    library = {}
    for each in documents:
        entries = postil.every("entries", "get_document_index", document_id=each["document_id"], max_depth=99)
        session = postil.call("start_session", document_id=each["document_id"], unit="row")
        library[names[each["document_id"]]] = {
            "document": [each[name] for name in ("filename", "collection", "metadata", "status", "page_count")],
            "successor": names.get(each["superseded_by"]),
            "index": [{name: value for name, value in entry.items() if not name.endswith("_id")} for entry in entries],
            "taxonomy": session["taxonomy"],
            "chunks": postil.every(
                "chunks", "export_annotations", session_id=session["session_id"], include_source=True
            ),
        }
    return library


def data_of(path):
    with zipfile.ZipFile(path) as zipped:
        return json.loads(zipped.read("data.json"))


def packed(path, data, **files):
    with zipfile.ZipFile(path, "w") as zipped:
        zipped.writestr("data.json", data if isinstance(data, str) else json.dumps(data))
        for name, content in files.items():
            zipped.writestr(name, content)
    return path


@pytest.mark.slow
def test_an_export_imports_into_an_empty_store_as_it_was_and_only_once(tmp_path):
    one, two, corpus = tmp_path / "one", tmp_path / "two", tmp_path / "corpus.zip"
    one.mkdir()
    (one / "manual.pdf").write_bytes(MANUAL)
    with in_process(one) as postil:
        manual = postil.add(file_path=str(one / "manual.pdf"), collection="boats", metadata={"year": 2026})
        listed = [
            {"title": "Paint", "exact_string": "Then paint", "parent_index": 1, "long_description": "*Two* coats"},
            {"title": "Hulls", "exact_string": "Hulls"},
            {"title": "Motors", "exact_string": "Engines"},
        ]
        postil.call("create_document_index", document_id=manual["document_id"], index_entries=listed)
        fees = postil.add(FEES, filename="../fees.md")["document_id"]
        taxonomy = {"categories": {"price": {"label": "Price", "subtypes": ["berth"]}}, "relation_types": ["note"]}
        session = postil.call("start_session", document_id=fees, unit="row", taxonomy=taxonomy)["session_id"]
        *_, row, note = (each["chunk_id"] for each in postil.call("get_chunks", session_id=session)["chunks"])
        fields = {"categories": ["price"], "summary": "Overnight mooring", "relations": {"note": [note]}}
        postil.call("annotate_chunk", session_id=session, chunk_id=row, tags=["new"], **fields)
        postil.add(f"{FEES}\nValid from May.", filename="../fees.md", replaces=fees)
        before = described(postil)
    assert run_json("export", corpus, "--store", one / "store")["warnings"] == []

    data = data_of(corpus)
    assert (data["version"], list(data["annotated_docs"])) == ("2.0", ["manual.pdf", "_fees.md", "_fees (2).md"])
    marked = []
    for each in (document := data["annotated_docs"]["manual.pdf"])["labelled_text"]:
        assert data["text_labels"][each["annotationLabel"]]["label_type"] == "TOKEN_LABEL"
        tokens = document["pawls_file_content"][each["page"]]["tokens"]
        named = each["annotation_json"][str(each["page"])]["tokensJsons"]
        marked.append((each["page"], " ".join(tokens[token["tokenIndex"]]["text"] for token in named)))
    assert marked == [(0, "Hulls"), (0, "Then paint"), (1, "Engines")]
    for each in (document := data["annotated_docs"]["_fees.md"])["labelled_text"]:
        span = each["annotation_json"]
        assert document["content"][span["start"] : span["end"]] == span["text"] != ""
    assert [each["relationshipLabel"] for each in data["relationships"]] == ["note", "note"]

    counts = ("document_count", "section_count", "annotation_count", "relation_count", "warnings")
    first, second = (run_json("import", corpus, "--store", two / "store") for _ in range(2))
    assert [first[name] for name in counts] == [3, 5, 2, 2, []]
    assert [second[name] for name in counts] == [0, 0, 0, 0, []]
    with in_process(two, workers=False) as postil:
        assert described(postil) == before
        assert postil.search("overnight mooring")[0]["related"][0]["text"] == "[^1]: Per night."


def span(number, label, text, start, end, **more):
    return {
        "id": str(number),
        "annotationLabel": label,
        "rawText": text,
        "page": 1,
        "annotation_json": {"start": start, "end": end},
        **more,
    }


def foreign_corpus():
    """With each quirk of real files."""
    words = ["Hulls", "Scrape", "the", "barnacles", "off."]
    tokens = [
        {"x": 72 + 40 * at, "y": 80 + 30 * bool(at), "width": 30, "height": 12, "text": word}
        for at, word in enumerate(words)
    ]
    compact = {"v": 2, "p": {"0": {"b": [110, 112, 230, 122], "t": "1-2,3"}}}
    second = LEASE.rindex("Notice\n")
    return {
        "version": "3.0",
        "folders": [{"name": "Old"}],
        "doc_labels": {"9": {"id": "9", "text": "Contract", "label_type": "DOC_TYPE_LABEL"}},
        "text_labels": {
            "17": {"id": "17", "text": "OC_SECTION", "label_type": "SPAN_LABEL"},
            "18": {"id": "18", "text": "Money", "label_type": "SPAN_LABEL", "color": "#ff0000"},
            "19": {"id": "19", "text": "concerns", "label_type": "RELATIONSHIP_LABEL"},
        },
        "relationships": [
            {"id": 1, "relationshipLabel": "19", "source_annotation_ids": [4], "target_annotation_ids": ["5"]},
            {"id": 2, "relationshipLabel": "19", "source_annotation_ids": [4], "target_annotation_ids": [99]},
        ],
        "annotated_docs": {
            "lease": {
                "title": "The lease",
                "content": LEASE,
                "pawls_file_content": [],
                "doc_labels": ["9"],
                "labelled_text": [
                    span(2, "17", "Notice", second, second + 6, parent_id=1, long_description="How to send"),
                    span(1, "17", "Lease", 9, 14),
                    span(3, "17", "Period", LEASE.index("Give"), LEASE.index("Give") + 11, parent_id=1),
                    span(4, "18", "Rent", 3, 7),
                ],
            },
            "manual.pdf": {
                "title": "Manual",
                "content": "other text",
                "pawls_file_content": [{"page": {"width": 612, "height": 792, "index": 0}, "tokens": tokens}],
                "doc_labels": [],
                "labelled_text": [
                    {"id": 5, "annotationLabel": "17", "rawText": "Cleaning", "page": 0, "annotation_json": compact},
                    {
                        "id": 6,
                        "annotationLabel": "18",
                        "rawText": "x",
                        "page": 0,
                        "annotation_json": compact,
                        "parent_id": 5,
                    },
                ],
            },
        },
    }


@pytest.mark.slow
def test_another_tools_corpus_is_anchored_again_and_its_annotations_are_exported_again(tmp_path):
    files = {"lease": b"\0", "manual.pdf": pdf("# Hulls\nScrape the barnacles off.")}
    corpus, store = packed(tmp_path / "in.zip", foreign_corpus(), **files), tmp_path / "store"
    result = run_json("import", corpus, "--collection", "legal", "--store", store)
    assert [warning.split()[0] for warning in result["warnings"]] == ["`folders`", "relationships.1"]
    lease, manual = (each["document_id"] for each in result["documents"])
    with in_process(tmp_path, workers=False) as postil:
        index = postil.call("get_document_index", document_id=lease)
        assert index["origin"] == "imported"
        assert [(each["title"], each["depth"], each["start"]) for each in index["entries"]] == [
            ("Lease", 1, 0),
            ("Period", 2, LEASE.index("Give")),
            ("Notice", 2, LEASE.rindex("Notice\n")),
        ]
        (cleaning,) = postil.call("get_document_index", document_id=manual)["entries"]
        assert postil.read(manual, start=cleaning["start"], end=cleaning["anchor_end"]) == "Scrape the barnacles"
    assert "Notice  (" in run("outline", lease, "--store", store).stdout

    run_json("export", tmp_path / "out.zip", "--store", store)
    data = data_of(tmp_path / "out.zip")
    by_text = {
        each["rawText"]: each for document in data["annotated_docs"].values() for each in document["labelled_text"]
    }
    assert by_text["Rent"]["annotation_json"] == {"start": 7, "end": 11, "text": "Rent"}
    assert data["text_labels"][by_text["Rent"]["annotationLabel"]]["color"] == "#ff0000"
    assert [token["tokenIndex"] for token in by_text["x"]["annotation_json"]["0"]["tokensJsons"]] == [1, 2, 3]
    assert by_text["x"]["parent_id"] == by_text["Cleaning"]["id"]
    (relationship,) = data["relationships"]
    assert relationship["source_annotation_ids"] + relationship["target_annotation_ids"] == [
        by_text["Rent"]["id"],
        by_text["Cleaning"]["id"],
    ]
    assert [data["annotated_docs"]["lease.txt"][name] for name in ("title", "doc_labels")] == [
        "The lease",
        ["Contract"],
    ]
    again = run_json("import", tmp_path / "out.zip", "--store", store)
    assert [again[name] for name in ("document_count", "annotation_count", "relation_count", "warnings")] == [
        0,
        0,
        0,
        [],
    ]


@pytest.mark.slow
def test_a_later_version_of_a_corpus_adds_its_new_mention_and_names_the_fields_that_it_loses(tmp_path):
    content, store = "Dear Alice, this is about Alice.", tmp_path / "store"
    for starts in ([26], [5, 26]):
        marks = [span(start, "p", "Alice", start, start + 5) for start in starts]
        document = {"content": content, "labelled_text": [*marks, span(1, "s", "Dear", 0, 4, link_url="x")]}
        data = {
            "text_labels": {"p": {"text": "Person"}, "s": {"text": "OC_SECTION"}},
            "annotated_docs": {"a": document},
        }
        result = run_json("import", packed(tmp_path / "in.zip", data, a=b"\0"), "--store", store)
        assert result["warnings"] == ["These fields of sections were not kept: link_url."]
    run_json("export", tmp_path / "out.zip", "--store", store)
    (document,) = data_of(tmp_path / "out.zip")["annotated_docs"].values()
    assert sorted(each["annotation_json"]["start"] for each in document["labelled_text"]) == [0, 5, 26]


def with_sections(*sections):
    document = {"content": LEASE, "labelled_text": list(sections)}
    return {"text_labels": {"s": {"text": "OC_SECTION"}}, "annotated_docs": {"lease": document}}


@pytest.mark.parametrize(
    ("data", "files", "words"),
    [
        ('{"annotated_docs": ', {}, "line 1 column 20"),
        ({"annotated_docs": {"lease": {"content": 5}}}, {}, "annotated_docs.lease.content"),
        ({"version": "4.0", "annotated_docs": {}}, {}, "version"),
        (with_sections(), {}, "lists 'lease'"),
        (with_sections(), {"lease": "x", "../up": "x"}, "'../up' leaves the archive"),
        (with_sections(), {"lease": "x", "C:\\up": "x"}, "leaves the archive"),
        (
            with_sections(span(1, "s", "a", 0, 1, parent_id=2), span(2, "s", "b", 0, 1, parent_id=1)),
            {"lease": "x"},
            "cycle of the annotations 1, 2",
        ),
        (with_sections(span(1, "other", "a", 0, 1)), {"lease": "x"}, "labelled_text.0: text_labels"),
        (with_sections(span(1, "s", "a", None, 1)), {"lease": "x"}, "labelled_text.0: annotation_json"),
        (with_sections(*(span(n, "s", "a", 0, 1) for n in range(501))), {"lease": "x"}, "501 sections"),
        (with_sections(), {"lease": "x" * 300_000}, "POSTIL_MAX_UNPACKED_BYTES"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_archive_is_refused_with_the_place_of_its_fault(tmp_path, data, files, words):
    with (
        pytest.raises(PostilError, match=words),
        opened(packed(tmp_path / "bad.zip", data, **files), Settings(max_unpacked_bytes=200_000)),
    ):
        pass


def test_a_damaged_archive_is_refused_before_the_store_is_touched(tmp_path):
    whole = packed(tmp_path / "bad.zip", with_sections(), lease="Rent is due.").read_bytes()
    for damaged, words in [
        (whole[:-30], "not a ZIP"),
        (whole.replace(b"is due.", b"is DUE."), "'lease' in the archive"),
    ]:
        (tmp_path / "bad.zip").write_bytes(damaged)
        assert (
            words
            in run_json("import", tmp_path / "bad.zip", "--store", tmp_path / "store", status=1)["error"]["message"]
        )
    assert not (tmp_path / "store").exists()
