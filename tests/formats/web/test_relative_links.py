import pytest

from postil.formats import steps
from postil.settings import Settings
from postil.text.model import Original


@pytest.mark.parametrize(
    ("head", "target", "written"),
    [
        ("", "../fees?a=1", "[Fees](https://example.org/fees?a=1)"),
        ("", "//example.com/fees", "[Fees](https://example.com/fees)"),
        ('<base href="/old/">', "fees", "[Fees](https://example.org/old/fees)"),
        ("", "#fees", "Fees"),
        ("", "javascript:pay()", "Fees"),
        ("", "//[broken", "Fees"),
    ],
)
def test_a_page_from_a_url_has_its_links_made_absolute(head, target, written, tmp_path):
    (tmp_path / "a").write_text(f'<html>{head}<p><a href="{target}">Fees</a></p>')
    original = Original(tmp_path / "a", "a.html", Settings(), url="https://example.org/terms/all.html")
    assert [block.text for block in steps.extract("html", original, None).blocks] == [written]
