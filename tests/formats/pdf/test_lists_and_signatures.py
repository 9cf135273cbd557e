"""What only the drawing of a page shows: bullets, spaced titles, and who signs for whom."""

import pytest

from tests.support.drawing import drawn, flow, put, read, write

STEPS = ["Wedge the clay well", "Centre it on the wheel", "Pull up the walls"]


def paragraphs(draw):
    return read(drawn(draw)).reading.text.strip().split("\n\n")


def test_bullets_that_are_drawn_make_a_list():
    def draw(canvas):
        write(canvas, STEPS, x=90)
        for number in range(len(STEPS)):
            canvas.circle(80, 703.5 - 14 * number, 1.8, stroke=0, fill=1)

    assert "\n".join(paragraphs(draw)).splitlines() == [f"- {step}" for step in STEPS]


def test_a_dot_between_two_words_is_no_bullet():
    def draw(canvas):
        put(canvas, "Mugs", 72, 700)
        canvas.circle(103, 703.5, 1.5, stroke=0, fill=1)
        put(canvas, "Bowls", 108, 700)

    assert paragraphs(draw) == ["Mugs Bowls"]


@pytest.mark.parametrize(
    ("printed", "wanted"),
    [
        ("R E C I T A L S", "RECITALS"),
        ("T H E   K I L N", "THE KILN"),
        ("E F G H I J", "E F G H I J"),
        ("B A C A D", "B A C A D"),
        ("Y N N Y N", "Y N N Y N"),
    ],
)
def test_spaced_capitals_are_closed_up_where_they_spell_words(printed, wanted):
    def draw(canvas):
        put(canvas, printed, 72, 730)
        flow(canvas)

    assert paragraphs(draw)[0].lstrip("# ") == wanted


def test_signatures_side_by_side_are_read_one_party_after_the_other():
    seller = ["CLAY PITS, INC.", "By: /s/ Ada Marl", "Name: Ada Marl", "Title: President"]
    buyer = ["KILN HOUSE LLC", "By: /s/ Bo Slip", "Name: Bo Slip", "Title: Manager"]

    def draw(canvas):
        flow(canvas)
        for number, (left, right) in enumerate(zip(seller, buyer, strict=True)):
            put(canvas, left, 72, 580 - 16 * number)
            put(canvas, right, 320, 580 - 16 * number)

    assert paragraphs(draw)[1:] == seller + buyer
