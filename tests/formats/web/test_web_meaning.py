"""What HTML, SVG and Markdown say by styles and marks, and plain text would lose."""

import pytest

from postil.search.index.vectors import _in_context
from postil.text.chunking import split
from postil.text.links import linked, without_targets
from tests.support.saved import headings, lines, of_kind, read_bytes


def page(css, html):
    return read_bytes(f"<html><head><style>{css}</style></head><body>{html}</body></html>", "a.html")


@pytest.mark.parametrize(
    ("css", "shown"),
    [
        (".old { text-decoration: line-through }", "Cone ~~six~~ nine"),
        ("/* a */ h1, p > SPAN.old{color:red;TEXT-DECORATION-LINE:underline line-through;}", "Cone ~~six~~ nine"),
        ("@media screen { #was { text-decoration: red line-through !important } }", "Cone ~~six~~ nine"),
        (".old { text-decoration: line-through } p .old { text-decoration: none }", "Cone six nine"),
        (".old:hover { text-decoration: line-through } .old::after { display: none }", "Cone six nine"),
        ("@media print { .old { display: none } }", "Cone six nine"),
        (".old { display: none } @media (min-width: 40em) { .old { display: inline } }", "Cone six nine"),
        (".old { display : none }", "Cone nine"),
        ("[id=was] { visibility: hidden }", "Cone nine"),
        (".table-note { display: none }", "Cone nine"),
    ],
)
def test_a_style_sheet_strikes_and_hides_text(css, shown):
    found = page(css, "<p>Cone <span class='table-note old' id=was>six</span> nine")
    assert lines(found) == [shown]


@pytest.mark.parametrize(
    ("html", "shown"),
    [
        ("<div class=old><p>Gas<p>Wood</div>", ["~~Gas~~", "~~Wood~~"]),
        (
            "<table><tr><th>A<th>B<tr class=old><td>Gas<td>6</table>",
            ["| A | B |", "| --- | --- |", "| ~~Gas~~ | ~~6~~ |"],
        ),
        ("<p><a href='https://example.org/a(1)'>Cones</a>", ["[Cones](https://example.org/a%281%29)"]),
        ("<p><a href='../cones'>Cones</a> <a href='javascript:go()'>Go</a>", ["Cones Go"]),
        ("<p><a href='https://example.org/'>example.org</a>", ["example.org"]),
        ("<p><input type=checkbox checked>Glazed <input type=checkbox>Fired", ["☒ Glazed ☐ Fired"]),
        ("<math><mfrac><mi>m</mi><mrow><mn>2</mn><mi>v</mi></mrow></mfrac><mi>k</mi></math>", ["(m/(2v))k"]),
    ],
)
def test_marks_links_boxes_and_formulas_come_through(html, shown):
    assert lines(page(".old { text-decoration: line-through }", html)) == shown


def test_html_in_an_svg_is_read_as_html():
    drawing = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="90"><font><glyph>No</glyph></font>'
        '<foreignObject width="90" height="90"><div xmlns="http://www.w3.org/1999/xhtml"><style>b {}</style>'
        '<font color="red">Bisque</font><br/>at 10<sup>3</sup> <s>hot</s><b style="display:none">No</b></div>'
        "</foreignObject></svg>"
    )
    assert "Bisque at 10^3 ~~hot~~" in lines(read_bytes(drawing, "a.svg"))


@pytest.mark.parametrize(
    ("opening", "settings", "closing", "language"),
    [
        ("---", "title: Cones\n# why\ntags:\n- heat\n\nby: me", "---", "yaml"),
        ("\ufeff--- ", "note: |\n  Hot\n  ---\nlast edit: May", "...", "yaml"),
        ("\n---", '"title": Cones', "---", "yaml"),
        ("+++", '# why\ntitle = "Cones"\n[extra]', "+++", "toml"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_front_matter_is_no_heading(opening, settings, closing, language, newline):
    text = f"{opening}\n{settings}\n{closing}\n# Firing\n\nGo slowly.\n"
    found = read_bytes(text.replace("\n", newline), "a.md")
    assert headings(found) == [(1, "Firing")]
    assert of_kind(found, "code") == [f"```{language}\n{settings}\n```"]
    assert found.reading.spans[-1].line == text.count("\n")


def test_what_stands_between_two_rules_is_no_front_matter():
    found = read_bytes("---\n\n# Firing\n\nGo slowly, and mind this: the door.\n\n---\n\nEnd.\n", "a.md")
    assert (headings(found), of_kind(found, "code")) == ([(1, "Firing")], [])


@pytest.mark.parametrize("words", ["Cones", "a [b] c", "a ] b", "~~old~~"])
def test_a_target_can_be_taken_out_again(words):
    assert "example" not in without_targets(linked(words, "https://example.org/a|b (c)"))


def test_the_targets_of_links_are_not_embedded_and_take_no_room_in_a_chunk():
    class Counter:
        count_tokens = staticmethod(len)

    target = "https://example.org/" + "x" * 200
    reading = read_bytes(f'# [Cones]({target})\n\nSee [the chart]({target} "Chart").\n', "a.md").reading
    (chunk,) = split(reading, len, 60)
    assert (chunk.section, chunk.text(reading).count(target)) == (("Cones",), 2)
    assert _in_context(chunk, reading, Counter()).split() == ["Cones", "See", "the", "chart."]


@pytest.mark.parametrize(
    ("css", "opening", "shown"),
    [
        ("", "<ol type=a>", ["- a. Gas", "- b. Wood"]),
        ("", "<ol type=I start=4>", ["- IV. Gas", "- V. Wood"]),
        ("", "<ol type=A start=27>", ["- AA. Gas", "- AB. Wood"]),
        ("", "<ol reversed>", ["2. Gas", "1. Wood"]),
        ("", "<ol type=a style='list-style: inside lower-roman'>", ["- i. Gas", "- ii. Wood"]),
        ("body ol { list-style-type: upper-latin }", "<ol>", ["- A. Gas", "- B. Wood"]),
        ("ol { list-style: lower-alpha } .a { list-style: decimal }", "<ol class=a type=i>", ["1. Gas", "2. Wood"]),
        ("li { list-style-type: lower-alpha }", "<ul>", ["- a. Gas", "- b. Wood"]),
    ],
)
def test_items_carry_the_labels_that_a_browser_shows(css, opening, shown):
    assert lines(page(css, f"{opening}<li>Gas<li>Wood")) == shown


@pytest.mark.parametrize(
    ("css", "shown"),
    [
        ("ol { list-style: none }", ["- 4.1 Gas", "- (a) Wood", "3. Coal"]),
        ("li { list-style-type: none }", ["- 4.1 Gas", "- (a) Wood", "3. Coal"]),
        ("", ["1. 4.1 Gas", "2. (a) Wood", "3. Coal"]),
    ],
)
def test_a_typed_label_takes_the_place_of_one_that_is_switched_off(css, shown):
    assert lines(page(css, "<ol><li>4.1 Gas<li>(a) Wood<li>Coal")) == shown


@pytest.mark.parametrize(
    ("mark", "note"),
    [
        ("<sup><a href=#n id=r>1</a></sup>", "<ol><li id=n><p>Before tax. <a href=#r>↩</a></ol>"),
        ("<a href=#n role=doc-noteref>1</a>", "<aside id=n>1. Before tax.</aside>"),
        ("<a href=#n name=r><span>[1]</span></a>", "<div><p><a href=#r name=n>[1]</a> Before tax.</div>"),
        ("<a href=#n name=r><sup>1</sup></a>", "<p><sup><a href=#r name=n>1</a></sup>Before tax."),
    ],
)
def test_a_link_to_a_note_is_a_footnote(mark, note):
    assert lines(page("", f"<p>Rent is 400{mark} a week.</p>{note}")) == [
        "Rent is 400[^1] a week.",
        "[^1]: Before tax.",
    ]


@pytest.mark.parametrize(
    "html",
    [
        "<p>See clause <a href=#n>2</a>.<p id=n>2. Rent",
        "<p>Rent<sup><a href=#n>2</a></sup><div id=n><h2>Rent</h2>It is due.</div>",
        "<p>Rent<sup><a href=#n>2</a></sup><p>It is <a id=n>due</a>.",
        "<p id=n>Rent<p>It is due.<sup><a href=#n>2</a></sup>",
    ],
)
def test_other_links_within_a_page_are_no_footnotes(html):
    assert "[^" not in page("", html).reading.text
