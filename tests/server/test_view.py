"""knowledge-view with a range."""

import base64
import io

import pytest
from PIL import Image, ImageChops

from tests.support.running import in_process
from tests.support.samples import pdf


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with in_process(tmp_path_factory.mktemp("view")) as running:
        yield running


@pytest.fixture(scope="module")
def birds(client):
    content = base64.b64encode(pdf("Owls hunt at night.", "A grey heron stands in the reeds.", "Ducks dabble."))
    document_id = client.add(content_base64=content.decode(), filename="birds.pdf")["document_id"]
    text = client.read(document_id)

    def view(first, last=None, **more):
        place = {"start": text.index(first), "end": text.index(last or first) + len(last or first)}
        return client.ask("call_tool", "knowledge-view", {"document_id": document_id, **place, **more}).content

    return view


def yellow_box(block):
    red, _, blue = Image.open(io.BytesIO(base64.b64decode(block.data))).split()
    return ImageChops.subtract(red, blue).point(lambda level: level > 100).getbbox()


def test_a_range_gives_its_page_with_only_its_words_highlighted(birds):
    (picture, caption), (other, _) = birds("grey heron"), birds("reeds")
    assert caption.text.startswith("birds.pdf, page 2 of 3: ") and caption.text.endswith("Highlighted: grey heron")
    assert yellow_box(picture)[2] < yellow_box(other)[0]


def test_a_range_that_goes_on_says_so_and_its_next_page_is_highlighted_too(birds):
    assert "goes on" in birds("reeds", "Ducks")[1].text
    picture, caption = birds("reeds", "Ducks", page=3)
    assert yellow_box(picture) and caption.text.endswith("Highlighted: Ducks")


def test_a_page_without_the_range_says_so(birds):
    picture, caption = birds("heron", page=1)
    assert yellow_box(picture) is None and "not on this page" in caption.text


def test_a_format_without_pages_gives_the_text_around_the_range(client):
    document_id = client.add("The cap is nine pounds a year.")["document_id"]
    assert (
        "The cap is ⟦nine pounds⟧ a year."
        in client.call("knowledge-view", document_id=document_id, start=11, end=22).text
    )


@pytest.mark.parametrize(
    ("place", "cause"), [({"start": 3}, "both"), ({"start": 3, "end": 2}, "before"), ({"start": 99, "end": 99}, "past")]
)
def test_a_faulty_range_is_refused_with_its_cause(client, place, cause):
    assert cause in client.refusal("knowledge-view", document_id=client.add("A line.")["document_id"], **place).message
