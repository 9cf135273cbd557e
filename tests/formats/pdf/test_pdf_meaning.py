"""A PDF's text says what its page shows, in the order in which a person reads it."""

import io
import re

import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader, simpleSplit
from reportlab.pdfbase.pdfmetrics import stringWidth

from tests.support.drawing import STORY, drawn, flow, put, read, write
from tests.support.saved import headings, lines, of_kind

BOLD = "Helvetica-Bold"


def text_of(draw):
    return read(drawn(draw)).reading.text


def width(text):
    return stringWidth(text, "Helvetica", 11)


@pytest.mark.parametrize(
    ("height", "expected"), [(3, "Pay ~~forty five~~sixty pounds."), (-1.5, "Pay forty fivesixty pounds.")]
)
def test_struck_words_are_marked_and_underlined_ones_are_not(height, expected):
    def draw(canvas):
        write(canvas, ["Pay forty fivesixty pounds."])
        canvas.line(72 + width("Pay "), 700 + height, 72 + width("Pay forty five"), 700 + height)

    assert text_of(draw) == expected


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_struck_words_are_marked_on_a_rotated_page(degrees):
    def draw(canvas):
        canvas.setPageRotation(degrees)
        canvas.translate(300, 300)
        canvas.rotate(degrees)
        write(canvas, ["Pay forty pounds."], 0, 0)
        canvas.line(width("Pay "), 3, width("Pay forty"), 3)

    assert text_of(draw) == "Pay ~~forty~~ pounds."


def test_a_line_that_only_passes_through_a_label_does_not_strike_it():
    assert text_of(lambda canvas: (write(canvas, ["High water"]), canvas.line(20, 703, 500, 703))) == "High water"


def test_a_reviewers_strike_is_marked():
    def draw(canvas):
        write(canvas, ["Dogs are not allowed."])
        canvas.highlightAnnotation("", (72 + width("Dogs are "), 697, 72 + width("Dogs are not"), 709))

    assert read(drawn(draw).replace(b"/Highlight", b"/StrikeOut")).reading.text == "Dogs are ~~not~~ allowed."


@pytest.mark.parametrize(
    "how", ["cropped", "clipped", "clipped form", "covered", "under a picture", "white", "transparent", "not drawn"]
)
def test_text_that_the_page_does_not_show_is_left_out_with_a_warning(how):
    def draw(canvas):
        write(canvas, ["The price is agreed."])
        if how == "cropped":
            canvas.setCropBox((0, 400, 595, 842))
        if how.startswith("clipped"):
            path = canvas.beginPath()
            path.rect(0, 0, 50, 50)
            canvas.clipPath(path, stroke=0)
        if how in ("white", "transparent"):
            canvas.setFillColor("white" if how == "white" else "black", alpha=int(how == "white"))
        if how == "not drawn":
            words = canvas.beginText(72, 300)
            words.setTextRenderMode(3)
            words.textLine("An earlier offer")
            canvas.drawText(words)
        elif how == "clipped form":
            canvas.beginForm("old")
            put(canvas, "An earlier offer", 72, 300)
            canvas.endForm()
            canvas.doForm("old")
        else:
            write(canvas, ["An earlier offer"], y=300)
        if how == "covered":
            canvas.setFillColor("white")
            canvas.rect(60, 290, 200, 30, stroke=0, fill=1)
        if how == "under a picture":
            canvas.drawImage(ImageReader(Image.new("RGB", (8, 8), "navy")), 60, 290, 100, 30)

    assembly = read(drawn(draw))
    assert assembly.reading.text == "The price is agreed."
    assert [warning[:35] for warning in assembly.warnings] == ["Page 1: Text that the page does not"]


@pytest.mark.parametrize(("patch", "ink"), [("white", "black"), ("black", "white")])
def test_text_that_was_patched_over_gives_way_to_the_text_on_the_patch(patch, ink):
    def draw(canvas):
        write(canvas, ["The old price is 400 pounds."])
        canvas.setFillColor(patch)
        canvas.rect(60, 690, 300, 30, stroke=0, fill=1)
        canvas.setFillColor(ink)
        write(canvas, ["Our new fee - in all - is 9.50 euros ."])

    assert text_of(draw) == "Our new fee - in all - is 9.50 euros ."


def test_a_word_that_follows_white_text_without_a_space_stays():
    def draw(canvas):
        canvas.setFillColor("white")
        write(canvas, ["Note:"])
        canvas.setFillColor("black")
        write(canvas, ["glazes run"], 72 + width("Note:"))

    assert text_of(draw) == "glazes run"


def test_text_that_is_covered_and_then_drawn_again_stays():
    def draw(canvas):
        write(canvas, ["The price is agreed."])
        canvas.setFillColor("silver")
        canvas.rect(60, 690, 300, 30, stroke=0, fill=1)
        canvas.setFillColor("black")
        write(canvas, ["The price is agreed."])

    assert text_of(draw) == "The price is agreed."


def test_a_highlight_hides_nothing():
    def draw(canvas):
        write(canvas, ["The price is agreed."])
        canvas.setFillColor("yellow", alpha=0.4)
        canvas.rect(60, 690, 200, 30, stroke=0, fill=1)

    assert text_of(draw) == "The price is agreed."


def test_a_compound_keeps_its_hyphen_though_the_document_has_it_only_once():
    rows = ["The guild has agreed to the new profit-", "sharing plan and to the use of a work-", "shop for the appren-"]
    assert text_of(lambda canvas: write(canvas, [*rows, "tices."])) == (
        "The guild has agreed to the new profit-sharing plan and to the use of a workshop for the apprentices."
    )


@pytest.mark.parametrize(("head", "tail"), [("up-to-", "date"), ("e-", "mail")])
def test_a_compound_of_short_parts_keeps_its_hyphen(head, tail):
    assert text_of(lambda canvas: write(canvas, [f"The guild keeps an {head}", f"{tail} list."])).endswith(
        f"{head}{tail} list."
    )


@pytest.mark.parametrize(("start", "mark"), [("So E = mc", "^2"), ("Take (a + b)", "^2"), ("Sales (net)", "[^2]")])
def test_a_raised_figure_in_a_formula_is_an_exponent(start, mark):
    def draw(canvas):
        write(canvas, [start])
        put(canvas, "2", 72 + width(start), 704, size=7)

    assert text_of(draw) == start + mark


@pytest.mark.parametrize("below", ["3 6 9 12 Hours", "3 Measured when cold."])
def test_an_exponent_is_no_footnote_mark(below):
    def draw(canvas):
        for start, y in (("The chamber holds 8 m", 700), ("It was measured twice", 660))[: 1 + ("cold" in below)]:
            write(canvas, [start], y=y)
            put(canvas, "3", 72 + width(start), y + 4, size=7)
        put(canvas, below, 72, 200, size=8)

    assembly = read(drawn(draw))
    assert lines(assembly)[0].endswith("The chamber holds 8 m^3")
    assert of_kind(assembly, "footnote") == ["[^3]: Measured when cold."] * ("cold" in below)


def test_a_drawn_box_says_whether_it_is_ticked():
    def draw(canvas):
        for label, y in (("Glazed", 700), ("Unglazed", 670)):
            canvas.rect(72, y - 1, 10, 10)
            put(canvas, label, 88, y)
        canvas.lines([(73, 670, 81, 678), (73, 678, 81, 670)])

    assert lines(read(drawn(draw))) == ["☐ Glazed", "☒ Unglazed"]


def test_a_links_target_stays_with_the_words_that_carry_it():
    def draw(canvas):
        write(canvas, ["Ask here, or book here today.", "", "See https://example.org/map too."])
        left = 72 + width("Ask here, or book ")
        canvas.linkURL("https://example.org/a (b)", (left, 697, left + width("here"), 710))
        canvas.linkURL("https://example.org/map", (95, 669, 215, 682))
        canvas.linkURL("javascript:alert(1)", (72, 697, 90, 710))

    assert lines(read(drawn(draw))) == [
        "Ask here, or book [here](https://example.org/a%20%28b%29) today.",
        "See https://example.org/map too.",
    ]


@pytest.mark.parametrize(("x", "first", "every"), [(50, 1, 1), (330, 212, 1), (50, 1, 5)])
def test_line_numbers_stay_out_of_the_sentences(x, first, every):
    story = f"{STORY} {STORY} {STORY}"

    def draw(canvas):
        rows = simpleSplit(story, "Helvetica", 11, 220)
        write(canvas, rows)
        for index in range(every - 1, len(rows), every):
            canvas.drawRightString(x, 700 - 14 * index, str(first + index))

    assert " ".join(text_of(draw).split()) == story


@pytest.mark.parametrize(("lefts", "room"), [((72, 340), 200), ((72,), 440)], ids=["two columns", "four lines"])
def test_line_numbers_are_found_in_a_gutter_and_beside_a_short_text(lefts, room):
    def draw(canvas):
        rows = simpleSplit(STORY, "Helvetica", 11, room)
        for column, x in enumerate(lefts):
            write(canvas, rows, x)
            for index in range(len(rows)):
                canvas.drawRightString(x - 14, 700 - 14 * index, str(column * len(rows) + index + 1))

    assert lines(read(drawn(draw))) == [STORY] * len(lefts)


def test_the_numbers_of_a_list_are_no_line_numbers():
    def draw(canvas):
        write(canvas, list("12345678"), x=50)
        write(canvas, ["Sweep the floor of the kiln and stack the shelves"] * 8)

    assert all(number in text_of(draw) for number in "12345678")


@pytest.mark.parametrize(("font", "margin", "x"), [(BOLD, 60, 180), ("Helvetica-Oblique", 60, 180), (BOLD, 430, 72)])
def test_a_side_heading_comes_before_its_paragraph(font, margin, x):
    def draw(canvas):
        y = 700
        for title in ("Firing", "Cooling", "Unpacking"):
            put(canvas, title, margin, y, font)
            y = flow(canvas, x=x, y=y, width=330)

    assembly = read(drawn(draw))
    assert lines(assembly) == ["# Firing", STORY, "# Cooling", STORY, "# Unpacking", STORY]


@pytest.mark.parametrize("size", [48, 18])
def test_a_level_watermark_follows_the_text_that_it_crosses(size):
    assembly = read(drawn(lambda canvas: (put(canvas, "DRAFT COPY", 120, 672, BOLD, size), flow(canvas))))
    assert (lines(assembly), headings(assembly)) == ([STORY, "DRAFT COPY"], [])


@pytest.mark.parametrize(("right", "down"), [(0, 18), (75, -14), (130, -14)])
def test_a_large_figure_is_read_with_its_caption(right, down):
    def draw(canvas):
        flow(canvas)
        for x, figure, caption in ((72, "412", ["jars were fired", "in May"]), (340, "9%", ["of them", "cracked"])):
            put(canvas, figure, x, 560, BOLD, 36)
            write(canvas, caption, x + right, 560 - down)

    assert lines(read(drawn(draw))) == [STORY, "412 jars were fired in May", "9% of them cracked"]


def test_a_single_large_number_is_read_with_the_sentence_that_it_begins():
    def draw(canvas):
        flow(canvas)
        put(canvas, "412", 72, 540, BOLD, 40)
        write(canvas, ["jars were fired in the", "east kiln during May", "and sold in June"], 150, 562)

    assert lines(read(drawn(draw))) == [STORY, "412 jars were fired in the east kiln during May and sold in June"]


@pytest.mark.parametrize("fault", ["wrong letters", "poor OCR", None])
@pytest.mark.parametrize("is_hidden", [True, False])
def test_a_text_layer_that_does_not_say_what_the_page_shows_gives_way_to_ocr(fault, is_hidden):
    layer = {
        "wrong letters": STORY.translate(str.maketrans("abcdefghijklmnopqrstuvwxyz", "bcdefghijklmnopqrstuvwxyza")),
        "poor OCR": " ".join(w.replace("e", "c").replace("o", "a") if len(w) > 4 else w for w in STORY.split()),
        None: STORY,
    }[fault]
    source = pypdfium2.PdfDocument(drawn(lambda canvas: flow(canvas, y=150), pagesize=(595, 200)))
    scan = io.BytesIO()
    source[0].render(scale=3).to_pil().save(scan, "PNG")
    source.close()

    def draw(canvas):
        words = canvas.beginText(72, 150)
        words.setTextRenderMode(3 if is_hidden else 0)
        words.textLines(simpleSplit(layer, "Helvetica", 11, 440))
        canvas.drawText(words)
        canvas.drawImage(ImageReader(scan), 0, 0, 595, 200)

    assembly = read(drawn(draw, pagesize=(595, 200)))
    assert "the damper is closed, so that the chamber cools slowly" in assembly.reading.text
    assert ["garbled" in warning for warning in assembly.warnings] == [True] * bool(fault)


@pytest.mark.parametrize("line", ["Set max_page_size now.", "Call __init__ and _hidden here."])
def test_an_underscore_that_is_drawn_as_a_rule_is_read(line):
    def draw(canvas):
        left = 72
        for part in re.split("(_)", line):
            if part == "_":
                canvas.rect(left + 0.7, 700, 3.3, 0.4, stroke=0, fill=1)
                left += 4.7
            else:
                write(canvas, [part], left, 700)
                left += width(part)

    assert text_of(draw) == line


def test_a_short_underline_is_no_underscore():
    def draw(canvas):
        write(canvas, ["Choose plan 1 today."])
        canvas.line(72 + width("Choose plan "), 699.8, 72 + width("Choose plan 1"), 699.8)

    assert text_of(draw) == "Choose plan 1 today."
