"""The routes that only the viewer calls: word boxes, chunks to edit, versions, titles and the overview."""

import io
import re

import PIL.Image
import pytest

from postil.formats.images import files as image_files
from tests.support import formats
from tests.support.client import eventually
from tests.support.http import site
from tests.support.samples import BEES, KILN, TIDES, pdf
from tests.support.sessions import Session

FERRIES = (
    "# Ferries\n\n## Mornings\n\nSee the timetable.\n\n## Évenings\n\nAsk first. See the timetable.\n\nGood night."
)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("viewer-routes")
    (folder / "two.pdf").write_bytes(pdf(BEES, TIDES))
    with site(folder) as running:
        running.pdf_id = running.local.add(file_path=str(folder / "two.pdf"))["document_id"]
        yield running


def test_each_word_of_a_page_has_its_box_and_its_place_in_the_text(server):
    text = server.local.read(server.pdf_id)
    blocks = server.get(f"/api/documents/{server.pdf_id}/pages/2/words").json()["blocks"]
    words = [word for block in blocks for word in block["words"]]
    assert (
        [text[word["start"] : word["end"]] for word in words] == [word["text"] for word in words] == TIDES.split()[1:]
    )
    assert words[0]["box"][3] < words[1]["box"][1] and words[1]["box"][2] < words[2]["box"][0]
    assert server.get(f"/api/documents/{server.pdf_id}/pages/3/words").status_code == 400


def test_a_stored_phone_photo_is_shown_as_text_once_its_extra_is_gone(server, monkeypatch):
    photo = formats.encoded(formats.saved("sign.heic"))
    photo_id = server.local.add(content_base64=photo, filename="sign.heic")["document_id"]
    monkeypatch.setattr(image_files, "find_spec", lambda name: None)
    assert "Mind the hot shelf" in server.get(f"/api/documents/{photo_id}/folio").json()["html"]


def test_a_phone_photo_and_an_attached_picture_come_in_a_format_that_browsers_show(server):
    photo = formats.saved("sign.heic")
    files = {"sign.heic": photo, "a.eml": formats.mail(attached={"sign.heic": photo}).as_bytes()}
    photo_id, mail_id = (
        server.local.add(content_base64=formats.encoded(data), filename=name)["document_id"]
        for name, data in files.items()
    )
    assert server.get(f"/api/documents/{photo_id}/folio").json()["image"]["blocks"]
    shown = server.get(f"/api/documents/{mail_id}/folio").json()
    picture_id = re.search(r"picture:(\w+)", shown["text"])[1]
    assert f"{mail_id}/pictures/{picture_id}" in shown["html"]
    for answer in (
        server.get(f"/api/documents/{photo_id}/pages/1/image"),
        server.get(f"/api/documents/{mail_id}/pictures/{picture_id}"),
        server.tool("knowledge-view", document_id=photo_id),
        server.tool("knowledge-view", document_id=mail_id, picture_id=picture_id),
    ):
        image = PIL.Image.open(io.BytesIO(answer.content))
        assert image.format in ("PNG", "JPEG") and image.width > 3 * image.height


def test_a_page_comes_as_png_unless_jpeg_is_asked_for(server):
    for query, kind in (("", "PNG"), ("?as_jpeg=true", "JPEG")):
        reply = server.get(f"/api/documents/{server.pdf_id}/pages/2/image{query}")
        assert PIL.Image.open(io.BytesIO(reply.content)).format == kind
        assert reply.headers["content-type"] == f"image/{kind.lower()}"


def test_chunks_are_offered_without_starting_a_session_and_with_the_other_ones_taxonomy(server):
    document_id = server.local.add(FERRIES, collection="chunks")["document_id"]
    path = f"/api/documents/{document_id}/chunks"
    found = server.get(path, params={"text": "TIMETABLE ask"}).json()
    assert (found["session_id"], [each["chunk_id"] for each in found["chunks"]]) == (None, ["row-1"])
    assert server.local.call("list_sessions", document_id=document_id)["total"] == 0
    Session(server.local, document_id=document_id, taxonomy={"categories": {"time": {"label": "Time"}}})
    assert list(server.get(path).json()["taxonomy"]["categories"]) == ["time"]
    assert server.get("/api/library/terms").json()["categories"]["time"]["label"] == "Time"


def test_a_footnotes_mark_leads_to_the_next_note_of_its_number(server):
    text = "# One\n\nRent.[^1] Fees.[^9]\n\n[^1]: Monthly.\n\n# Two\n\nCap.[^1]\n\n[^1]: Yearly.\n\nAgain.[^1]"
    document_id = server.local.add(text, collection="footnotes")["document_id"]
    marks = server.get(f"/api/documents/{document_id}/references").json()["references"]
    assert [each["target"]["text"] for each in marks] == ["[^1]: Monthly.", "[^1]: Yearly.", "[^1]: Yearly."]


def test_versions_are_listed_from_any_of_them_past_one_that_was_not_kept(server):
    ids = [server.local.add("Draft 0", collection="versions")["document_id"]]
    for number, keep in enumerate((True, False, True), 1):
        added = server.local.add(f"Draft {number}", collection="versions", replaces=ids[-1], keep_previous=keep)
        ids.append(added["document_id"])
    server.local.drain()
    for named in (ids[0], ids[3]):
        found = server.get(f"/api/documents/{named}/versions").json()
        assert ([each["document_id"] for each in found["versions"]], found["not_kept"]) == ([ids[3], ids[2], ids[0]], 1)


def test_titles_come_by_filename_first_and_a_cursor_goes_on_when_time_runs_out(server, monkeypatch):
    for text, filename in ((KILN, "evenings.md"), (FERRIES, "ferries.md"), (BEES, "bees.md")):
        server.local.add(text, filename=filename, collection="titles")
    monkeypatch.setattr("postil.application.viewing.titles._SECONDS", 0)
    asked = {"text": "EVENING", "collection": "titles"}
    pages = [server.get("/api/library/titles", params=asked).json()]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(server.get("/api/library/titles", params=asked | {"cursor": cursor}).json())
    assert [page["unchecked"] for page in pages] == [2, 1, 0]
    found = [(each["filename"], each["in_sections"]) for page in pages for each in page["documents"]]
    assert found == [("evenings.md", False), ("ferries.md", True)]


def test_the_overviews_stamp_changes_with_an_annotation_and_not_by_being_read(server):
    def stamp():
        return server.get("/api/library/overview").json()["stamp"]

    session = Session(server.local, document_id=server.pdf_id, unit="row")
    server.local.drain()
    before = stamp()
    assert stamp() == before
    session.annotate("row-0", notes="Only a note")
    eventually(lambda: stamp() != before)


def test_an_entry_is_anchored_where_its_author_reads_and_nested_only_on_request(server):
    document_id = server.local.add(FERRIES, collection="entries")["document_id"]
    second = FERRIES.rindex("See the")
    entry = {"title": "Timetable", "exact_string": "See the timetable"}
    nested = server.post(f"/api/documents/{document_id}/index", json=entry | {"near": second, "nest": True}).json()
    assert (nested["start"], nested["depth"]) == (second, 3)
    plain = server.post(f"/api/documents/{document_id}/index", json=entry).json()
    assert (plain["start"], plain["parent_id"]) == (FERRIES.index("See the"), None)
