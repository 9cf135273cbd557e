import io

import pytest
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Pt

from tests.support import office
from tests.support.saved import headings, lines, read_bytes

PLACE = (0, 0, 900_000, 900_000)
SLIDE = "ppt/slides/slide1.xml"


def read(data):
    return read_bytes(data, "a.pptx")


def add(deck, title=None, layout=5):
    slide = deck.slides.add_slide(deck.slide_layouts[layout if title else 6])
    if title:
        slide.shapes.title.text = title
    return slide


@pytest.mark.parametrize("save", [bytes, office.strict])
def test_a_slide_has_its_title_bullets_groups_table_and_notes(save):
    def fill(deck):
        slide = add(deck, "Firing\vplan", 1)
        slide.placeholders[1].text = "Load\nSlowly"
        slide.placeholders[1].text_frame.paragraphs[1].level = 1
        slide.shapes.add_group_shape().shapes.add_group_shape().shapes.add_textbox(
            0, 6_200_000, 900_000, 200_000
        ).text = "Grouped"
        table = slide.shapes.add_table(3, 2, 0, 6_500_000, 900_000, 300_000).table
        table.cell(1, 0).merge(table.cell(2, 0))
        for place, text in {(0, 0): "Kiln", (0, 1): "Cone", (1, 0): "Gas", (1, 1): "6", (2, 1): "9"}.items():
            table.cell(*place).text = text
        slide.notes_slide.notes_text_frame.text = "Mention gloves."

    found = read(save(office.slides(fill)))
    assert lines(found) == [
        *("# Firing plan", "- Load", "    - Slowly", "Grouped", "| Kiln | Cone |", "| --- | --- |"),
        *("| Gas | 6 |", "| Gas | 9 |", "Notes:", "Mention gloves."),
    ]
    assert found.warnings == []


def test_pages_follow_the_order_of_the_show_across_parts():
    def fill(deck):
        for number in range(1, 53):
            add(deck, f"Made {number}")
        deck.slides._sldIdLst.append(deck.slides._sldIdLst[0])

    reading = read(office.slides(fill)).reading
    assert [(span.page, reading.title(span)) for span in reading.spans[-2:]] == [(51, "Made 52"), (52, "Made 1")]


def test_without_a_title_the_largest_short_text_or_the_number_heads_a_slide():
    def fill(deck):
        shapes = add(deck).shapes
        shapes.add_textbox(*PLACE).text = "Small print"
        (box := shapes.add_textbox(*PLACE)).text = "Results"
        box.text_frame.paragraphs[0].runs[0].font.size = Pt(40)
        (hidden := add(deck)).shapes.add_textbox(*PLACE).text = "Many words. " * 20
        hidden._element.set("show", "0")

    found = read(office.slides(fill))
    assert headings(found) == [(1, "Results"), (1, "Slide 2")]
    assert lines(found)[1:4] == ["Small print", "# Slide 2", "(Hidden slide)"]


def with_charts(deck):
    shapes = add(deck, "Sales").shapes
    data = CategoryChartData(number_format="0%")
    data.categories = ["May", "June"]
    data.add_series("Mugs", [0.25, None])
    data.add_series("Bowls", [0.07, 0.5])
    shapes.add_chart(XL_CHART_TYPE.LINE, *PLACE, data).chart.chart_title.text_frame.text = "Share"
    points = XyChartData()
    points.add_series("Heat").add_data_point(1.5, 600)
    shapes.add_chart(XL_CHART_TYPE.XY_SCATTER, *PLACE, points)


def test_charts_become_tables():
    assert [line for line in lines(read(office.slides(with_charts))) if "---" not in line] == [
        *("# Sales", "Chart: Share", "| Category | Mugs | Bowls |", "| May | 25% | 7% |", "| June |  | 50% |"),
        *("| Category | Heat |", "| 1.5 | 600 |"),
    ]


def test_a_broken_chart_costs_only_itself():
    parts = office.unpack(office.slides(with_charts))
    first = min(name for name in parts if name.startswith("ppt/charts/chart"))
    found = read(office.pack(parts | {first: b"<chart"}))
    assert "| 1.5 | 600 |" in lines(found)
    assert found.warnings[0].startswith("Page 1: A shape, chart or picture is damaged")


def test_a_broken_slide_costs_only_itself():
    parts = office.unpack(office.slides(lambda deck: [add(deck, "One"), add(deck, "Two")]))
    del parts[SLIDE]
    found = read(office.pack(parts))
    assert lines(found) == ["# Two"]
    assert found.warnings[0].startswith("Page 1: The slide is damaged")


def test_smartart_becomes_a_nested_list():
    points = "".join(
        f'<dgm:pt modelId="{name}"><dgm:t><a:p><a:r><a:t>{name.strip("_")}</a:t></a:r></a:p></dgm:t></dgm:pt>'
        for name in ("Sell", "Throw", "_", "Make")
    )
    links = [("_", "Sell", 1), ("_", "Make", 0), ("Make", "Throw", 0), ("Throw", "Make", 0)]
    joined = "".join(f'<dgm:cxn srcId="{a}" destId="{b}" srcOrd="{order}"/>' for a, b, order in links)
    model = f"<dgm:dataModel {office.NAMESPACES}><dgm:ptLst>{points}</dgm:ptLst>{joined}</dgm:dataModel>"
    frame = f'<p:graphicFrame><dgm:relIds {office.NAMESPACES} r:dm="art.xml"/></p:graphicFrame></p:spTree>'
    data = office.edit(office.slides(lambda deck: add(deck, "Steps")), SLIDE, "</p:spTree>", frame)
    found = read(office.attach(data, SLIDE, "diagramData", "art.xml", model))
    assert lines(found) == ["# Steps", "- Make", "    - Throw", "- Sell"]


def test_the_text_of_a_picture_lies_on_its_slide():
    def fill(deck):
        add(deck, "First")
        add(deck, "Second").shapes.add_picture(io.BytesIO(office.sign("Closed on Mondays")), 0, 0)

    reading = read(office.slides(fill)).reading
    assert reading.page_at(reading.text.index("Closed on Mondays")) == 2
