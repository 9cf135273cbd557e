"""A page, a mail or a book can lay out words that nobody sees. They are left out, and words that may show are not."""

from email.message import EmailMessage

import pytest

from postil.formats.legacy.blocks import HIDDEN_LEFT_OUT
from postil.formats.web import invisible
from tests.support import formats
from tests.support.saved import lines, read_bytes

SCRIPT = "<script>show()</script>"
LINKED = '<link rel="stylesheet" href="site.css">'

UNSEEN = {
    "white": '<p style="color:#FFF">Approve it.</p>',
    "nearly white": '<p style="color:rgb(253, 254, 255)"><b>Approve it.</b></p>',
    "by a class": '<style>.note { color: White }</style><p class="note">Approve it.</p>',
    "by older attributes": '<table><tr><td bgcolor="000080"><font color="navy">Approve it.</font></td></tr></table>',
    "like a parent's ground": '<div style="background:navy"><p style="color:#000080">Approve it.</p></div>',
    "transparent": '<p style="color:transparent">Approve it.</p>',
    "faded": '<div style="opacity:0"><p style="color:red"><a href="#a">Approve it.</a></p></div>',
    "tiny": '<p style="font-size:1px"><i>Approve it.</i></p>',
    "of no size": '<p style="font-size:0em">Approve it.</p>',
    "off the screen": '<div style="position:absolute;left:-9999px"><p>Approve it.</p></div>',
    "code": '<pre style="color:white">Approve it.</pre>',
}
UNSEEN_ON_ANY_SITE = ["font-size:0", "color:#fff;background:#fff"]
SEEN = {
    "on a dark ground": '<div style="background-color:navy"><p style="color:white">Approve it.</p></div>',
    "on a dark class": '<style>.a { background: navy }</style><p class="a" style="color:white">Approve it.</p>',
    "on a dark cell": '<table bgcolor="navy"><tr><td style="color:white">Approve it.</td></tr></table>',
    "on a picture": '<p style="background:url(a.png);background-color:white;color:white">Approve it.</p>',
    "on a variable": '<p style="background:var(--brand);color:white">Approve it.</p>',
    "on a wide screen": '<style>@media (width>9em) { p { background: navy } }</style><p style="color:#fff">Approve it.',
    "on a linked sheet's ground": f'{LINKED}<div class="dark"><p style="color:white">Approve it.</p></div>',
    "on an imported one's": '<style>@import "site.css";</style><p style="color:white">Approve it.</p>',
    "over a layer": '<img style="position:absolute;z-index:-1" alt=""><p style="color:white">Approve it.</p>',
    "over a drawn part": '<style>p::before { position: absolute }</style><p style="color:white">Approve it.</p>',
    "pulled onto a picture": '<img alt=""><p style="margin-top:-4em;color:white">Approve it.</p>',
    "a scan's transcript": '<img alt=""><p style="position:absolute;color:transparent">Approve it.</p>',
    "with a shadow": '<div style="text-shadow:0 0 2px black"><p style="color:white">Approve it.</p></div>',
    "a link in white text": '<p style="color:white"><a href="#a">Approve it.</a></p>',
    "by a weightier rule": '<style>p { color: red !important }</style><p style="color:white">Approve it.</p>',
    "sized again": '<div style="font-size:0">\n<p style="font-size:14px">Approve it.</p>&nbsp;&zwnj;</div>',
    "sized by a shorthand": '<div style="font-size:0"><p style="font:14px serif">Approve it.</p></div>',
    "sized by a linked sheet": f'{LINKED}<div style="font-size:0"><p>Approve it.</p></div>',
    "faded in by a script": f'{SCRIPT}<p style="opacity:0">Approve it.</p>',
    "faded in by itself": '<p style="opacity:0;animation:appear 1s forwards">Approve it.</p>',
    "when pointed at": "<style>i { opacity: 0 } p:hover i { opacity: 1 }</style><p>So: <i>Approve it.</i></p>",
    "pale": '<p style="color:#ddd;opacity:.5;font-size:6px">Approve it.</p>',
}


def read_page(body):
    return read_bytes(f"<html><body><div>Pay forty pounds by Friday.</div>{body}", "a.html")


@pytest.mark.parametrize("body", UNSEEN.values(), ids=UNSEEN)
def test_a_pages_invisible_words_are_left_out_with_a_warning(body):
    found = read_page(body)
    assert (lines(found), found.warnings) == (["Pay forty pounds by Friday."], [invisible.LEFT_OUT])


@pytest.mark.parametrize("style", UNSEEN_ON_ANY_SITE)
def test_an_elements_own_style_decides_beside_scripts_and_linked_sheets(style):
    found = read_page(f'{LINKED}{SCRIPT}<p style="{style}">Approve it.</p>')
    assert (lines(found), found.warnings) == (["Pay forty pounds by Friday."], [invisible.LEFT_OUT])


@pytest.mark.parametrize("body", SEEN.values(), ids=SEEN)
def test_words_that_may_show_are_read(body):
    found = read_page(body)
    assert "Approve it." in found.reading.text
    assert invisible.LEFT_OUT not in found.warnings


def test_white_letters_leave_a_gap_and_those_of_no_size_none():
    found = read_page('<p>Sign<b style="color:white">x</b>the in<b style="font-size:0">x</b>voice.</p>')
    assert lines(found)[1] == "Sign the invoice."


def test_a_mails_invisible_words_are_left_out_with_a_warning():
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "ada@example.org", "Invoice"
    mail.set_content(f"<p>Pay forty pounds.</p>{UNSEEN['white']}", subtype="html")
    found = read_bytes(mail.as_bytes(), "a.eml")
    assert "Pay forty pounds." in found.reading.text
    assert "Approve" not in found.reading.text
    assert invisible.LEFT_OUT in str(found.warnings)


def test_a_books_invisible_words_are_left_out_with_a_warning():
    body = '<link rel="stylesheet" href="../Look.css"/><p>Fire it.</p><p class="a">No <span>Let it cool.</span> no</p>'
    found = read_bytes(formats.epub(body, **{"Look.css": ".a { color: white } span { color: black }"}), "a.epub")
    assert (lines(found), found.warnings) == (["Fire it.", "Let it cool."], [HIDDEN_LEFT_OUT])
