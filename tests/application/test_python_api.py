"""`postil.open` and `postil.connect`, as a program uses them."""

import inspect
import subprocess
import sys

import psutil
import pytest

import postil
from postil.application.operations import OPERATIONS
from tests.support.running import run_json, serving
from tests.support.samples import BEES, KILN, TIDES, pdf


@pytest.fixture(scope="module", params=["open", "connect"])
def library(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    if request.param == "open":
        with postil.open(folder / "store") as opened:
            yield opened
        return
    key = run_json("keys", "create", "owner", "--role", "admin", "--store", folder / "store")["key"]
    with serving(folder) as served, postil.connect(served.url, key) as connected:
        yield connected


def test_a_whole_job(library, tmp_path):
    (tmp_path / "manual.pdf").write_bytes(pdf(BEES, KILN))
    document = library.add(tmp_path / "manual.pdf", collection="job", metadata={"year": 2026})
    assert isinstance(document, postil.Document)
    assert (document.status, document.filename, document.page_count) == ("ready", "manual.pdf", 2)
    assert library.add(str(tmp_path / "manual.pdf"), collection="job").duplicate

    hit = library.search("how hot is the kiln", document_ids=(document.document_id,)).results[0]
    assert isinstance(hit, postil.Hit)
    assert "1260" in library.read(hit.document_id, page=hit.page).text
    assert library.view(hit.document_id, page=2).media_type.startswith("image/")

    (section_id,) = library.create_document_index(
        hit.document_id, [{"title": "Firing", "exact_string": "Kiln"}]
    ).section_ids
    library.update_index_entry(hit.document_id, section_id, long_description="Temperatures")
    assert library.get_document_index(hit.document_id).entries[0].long_description == "Temperatures"

    session_id = library.start_session(hit.document_id).session_id
    first, second = (chunk.chunk_id for chunk in library.get_chunks(session_id).chunks)
    assert library.annotate_chunk(session_id, first, tags=["bees"]).status == "annotated"
    assert library.annotate_chunk(session_id, first, tags=[]).status == "pending"
    outcomes = library.annotate_chunks(session_id, [{"chunk_id": second, "notes": "Hot"}, {"chunk_id": "none"}])
    assert [each.success for each in outcomes.results] == [True, False]
    assert library.add_relation(session_id, second, first, "references").relations == {"references": [first]}
    assert library.remove_relation(session_id, second, first, "references").relations == {}
    assert library.get_progress(session_id).pending_chunk_ids == [first]
    assert library.get_chunks(session_id).chunks[1].annotation.notes == "Hot"
    assert library.export_annotations(session_id).chunks[1].notes == "Hot"

    assert library.show(collection="job").total == 1
    assert library.remove(hit.document_id, confirm=True).removed == 1
    assert "job" not in [each.name for each in library.status().collections]


def test_an_add_waits_past_a_tools_limit_unless_told_not_to(library, monkeypatch):
    assert library.add(text=TIDES, wait_seconds=0).status in ("queued", "processing")
    monkeypatch.setattr("postil.application.client.library.MAX_WAIT_SECONDS", 0)
    assert library.add(text=BEES).status == "ready"


def test_failures_are_exceptions_with_the_tools_codes(library, tmp_path):
    (tmp_path / "locked.pdf").write_bytes(pdf(KILN, password="secret"))
    failures = [
        (postil.NotFound, lambda: library.read("none")),
        (postil.NotFound, lambda: library.add(tmp_path / "absent.pdf")),
        (postil.Encrypted, lambda: library.add(tmp_path / "locked.pdf")),
        (postil.InvalidArgument, lambda: library.add(tmp_path / "locked.pdf", text="both")),
        (postil.InvalidArgument, lambda: library.search("kiln", top_k=0)),
        (postil.ConfirmationRequired, library.clear),
    ]
    for kind, action in failures:
        with pytest.raises(kind) as raised:
            action()
        assert raised.value.code == kind.code


def test_every_tool_is_a_method_with_its_arguments_and_defaults():
    no_tools = {"close", "review_finding", "export_findings"}
    methods = {name for name in vars(postil.Library) if not name.startswith("_")} - no_tools
    assert methods == {name.removeprefix("knowledge-").replace("-", "_") for name in OPERATIONS}
    for name, operation in OPERATIONS.items():
        signature = inspect.signature(getattr(postil.Library, name.removeprefix("knowledge-").replace("-", "_")))
        named = {key: each for key, each in signature.parameters.items() if each.kind != each.POSITIONAL_ONLY}
        named.pop("self", None)
        assert named.keys() == operation.arguments.model_fields.keys(), name
        assert signature.return_annotation is operation.result
        for key, field in operation.arguments.model_fields.items():
            assert named[key].default in ((inspect.Parameter.empty,) if field.is_required() else (None, field.default))


def test_importing_is_light_and_every_public_name_exists():
    program = (
        "import sys, postil; print(*sorted(name for name in sys.modules if name.startswith(('postil', 'pydantic'))))"
    )
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert loaded.split() == ["postil", "postil.errors", "postil.version"]
    assert all(getattr(postil, name) for name in postil.__all__)


@pytest.mark.parametrize("way", ["open", "connect"])
def test_a_closed_library_says_so(tmp_path, way):
    with postil.open(tmp_path) if way == "open" else postil.connect("http://127.0.0.1:9") as library:
        pass
    with pytest.raises(postil.Conflict, match="closed"):
        library.add(text=KILN, wait_seconds=0)


def test_the_default_store_is_the_commands_and_closing_ends_the_workers(tmp_path, monkeypatch):
    monkeypatch.setenv("POSTIL_STORE", str(tmp_path / "store"))
    before = set(psutil.Process().children())
    with postil.open() as library:
        document = library.add(text=KILN, filename="kiln.md")
        session_id = library.start_session(document.document_id).session_id
        library.annotate_chunk(session_id, f"{document.document_id}-0", summary="Zebras")
    assert set(psutil.Process().children()) <= before
    assert run_json("search", "zebras")["results"][0]["document_id"] == document.document_id
