import re
from pathlib import Path

from scripts.make_reference import pages

PROJECT = Path(__file__).parent.parent
PAGES = [PROJECT / "README.md", *(PROJECT / "docs").glob("*.md")]


def test_the_reference_is_that_of_the_code():
    assert [path.name for path, text in pages().items() if path.read_text() != text] == [], "run `make docs`"


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    def links(page):
        return {(page.parent / name).resolve() for name in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())}

    assert [link for page in PAGES for link in links(page) if not link.exists()] == []
    assert set(PAGES[1:]) <= links(PAGES[0])


def test_every_make_target_that_is_named_exists():
    rules = "".join(path.read_text() for path in [PROJECT / "Makefile", *PROJECT.glob("make/*.mk")])
    named = {target for page in PAGES for target in re.findall(r"(?m)(?:^|`)make ([a-z-]+)", page.read_text())}
    assert "run" in named and named <= set(re.findall(r"(?m)^([a-z-]+):", rules))


def test_the_python_pages_examples_run_one_after_another(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    variables = {}
    for example in re.findall(r"(?s)```python\n(.*?)```", (PROJECT / "docs/python.md").read_text()):
        exec(example, variables)
    printed = capsys.readouterr().out
    assert "kiln.md ['Kiln'] # Kiln" in printed and "not_found" in printed
    assert "1260" in variables["text"]
