import base64

import pytest

from tests.support import office
from tests.support.saved import headings, lines, of_kind, read_bytes


def read(page):
    return read_bytes(page, "a.html")


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<p>Un<b>break</b>able &amp;\n  whole<p>one<br>two", ["Unbreakable & whole", "one", "two"]),
        ("<div>a<div>b</div>c</div>", ["a", "b", "c"]),
        ("<ol start=3><li>a<ul><li><p>b</ul><li>c</ol>", ["3. a", "    - b", "4. c"]),
        ("<pre><code>if a:\n  <b>```</b>\n</code></pre>", ["````", "if a:", "  ```", "````"]),
        ("<blockquote><p>Said</blockquote>", ["> Said"]),
        ("<p>10<sup>3</sup> on the 1<sup>st</sup>, hy&shy;phen", ["10^3 on the 1st, hyphen"]),
        ("<p>So <math alttext='x^2'><mi>x</mi><mn>2</mn></math>", ["So x^2"]),
        ("<p>Kiln <select><option>Gas<option selected>Wood</select><input value=6>", ["Kiln Wood 6"]),
        ("<p><svg><title>Plot</title><text>Up</text><text>Down</text></svg>", ["Plot", "Up", "Down"]),
        ("<html><head><script src='a.js'/></head><body><p>XHTML</p></body></html>", ["XHTML"]),
        ("<font>" * 5000 + "Deep", ["Deep"]),
        ("<title>Kiln</title><p>Text", ["# Kiln", "Text"]),
        ("<title>Kiln</title><h1>Kiln</h1>", ["# Kiln"]),
        ("<h2>Unclosed<ul><li>item</ul>", ["## Unclosed", "- item"]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_text_is_laid_out_as_a_browser_shows_it(page, expected):
    assert lines(read(page)) == expected


def test_headings_lose_their_permalinks_and_edit_links():
    found = read(
        "<h1>Kiln<br>care<a href='#k'>¶</a></h1><h2>Door<span class=mw-editsection>[<a href=e>edit</a>]</span></h2>"
        "<div role=heading aria-level=3>Hinge</div><h2><button>Why?</button></h2><h2></h2>"
    )
    assert headings(found) == [(1, "Kiln care"), (2, "Door"), (3, "Hinge"), (2, "Why?")]


def test_a_page_without_heading_tags_takes_them_from_its_type():
    prose = "<p>Go slowly through the first hundred degrees, or the pots will burst."
    page = f"<p style='font-size:20pt'>Firing{prose}<p><b>Bisque</b>{prose}<p><a href=x><b>Shop</b></a>{prose}"
    assert headings(read(page)) == [(1, "Firing"), (2, "Bisque")]


def test_scripts_and_navigation_are_left_out_and_the_footer_is_furniture():
    found = read(
        "<style>p{}</style><nav><a href=/>Home</a></nav><ul class=main-menu><li><a href=/s>Shop</a></ul>"
        "<ul class=menu><li>Leek soup</ul><script>track()</script><noscript>Enable scripts</noscript>"
        "<article><p>Story<button>Share</button><footer>Sources</footer></article><footer>© Pottery</footer>"
    )
    assert lines(found) == ["- Leek soup", "Story", "Sources", "© Pottery"]
    assert of_kind(found, "furniture") == ["© Pottery"]


@pytest.mark.parametrize("wrapper", ["<nav>", "<div class=has-nav>", "<div hidden>", "<footer>", "<form>"])
def test_a_wrapper_around_the_whole_page_hides_nothing(wrapper):
    assert of_kind(read(f"{wrapper}<main><p><a href=x>Story</a></main>"), "paragraph") == ["Story"]


def test_hidden_text_is_left_out_with_a_warning_but_folded_text_is_read():
    found = read(f"<p>Seen<div style='display: none'>{'secret ' * 50}</div><div role=tabpanel hidden>Second tab</div>")
    assert lines(found) == ["Seen", "Second tab"]
    assert "hides" in found.warnings[0]


def test_tables_keep_their_columns_across_spans_and_spacers():
    found = read(
        "<table><caption>Firings</caption><tr><th rowspan=2>Kiln<td rowspan=9><th colspan=2>Heat<tr><th>Low<th>High"
        "<tr><td rowspan=0>Gas<td>900<td>1200<tr><td colspan=99999999>off</table>"
    )
    assert lines(found) == [
        *("Firings", "| Kiln | Heat | Heat |", "| --- | --- | --- |", "|  | Low | High |"),
        *("| Gas | 900 | 1200 |", "| Gas | off |  |"),
    ]


def test_a_table_that_lays_out_the_page_is_unwrapped():
    inner = "<table><tr><td>a<td>b<tr><td>1<td>2</table>"
    found = read(f"<table><tr><td>Side<td><h1>Kiln</h1>{inner}<tr><td>Left<td>Right</table>")
    assert lines(found) == ["Side", "# Kiln", "| a | b |", "| --- | --- |", "| 1 | 2 |", "Left", "Right"]


@pytest.mark.parametrize(
    ("text", "encoding", "declaration"),
    [
        ("Печь остывает всю ночь", "koi8-r", f"<script>{'x;' * 3000}</script><meta charset=koi8-r>"),
        ("Печь остывает всю ночь", "cp1251", ""),
        ("Größe “fünf”", "cp1252", "<meta http-equiv=Content-Type content='text/html; charset=iso-8859-1'>"),
        ("Größe fünf", "utf-8", "<meta charset=windows-1252>"),
        ("窯は一晩で冷えます", "shift_jis", "<?xml version='1.0' encoding='Shift_JIS'?>"),
        ("Größe fünf", "utf-16", "<meta charset=utf-8>"),
    ],
    ids=lambda value: value[:12],
)
def test_legacy_encodings_are_read_whatever_the_page_declares(text, encoding, declaration):
    assert lines(read(f"{declaration}<p>{text}".encode(encoding))) == [text]


def test_inline_pictures_are_read_and_linked_ones_only_named():
    inline = base64.b64encode(office.sign("Closed on Mondays")).decode()
    found = read(
        f"<img alt=Sign src='data:image/png;base64,{inline}'><img alt=Door src=door.png><iframe src=a></iframe>"
    )
    assert lines(found)[0].startswith("![Sign](picture:")
    assert lines(found)[1:] == ["Closed on Mondays", "[Picture: Door]"]
    assert sum("not fetched" in warning for warning in found.warnings) == 2


def test_a_page_written_by_scripts_says_so():
    assert "Scripts were not run" in read("<title>App</title><div id=root></div><script>go()</script>").warnings[0]
