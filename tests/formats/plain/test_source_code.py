"""Source code's sections, and the lines of any plain-text original."""

import re

import pytest

from postil.text.model import LineCounter
from tests.support.reading import read

SOURCES = {
    "a.py": (
        "import os\n\n\n# About it.\n@cached\nclass Client:\n    size = 1\n\n    @property\n    async def send(self):\n"
        "        def inner():\n            return 'é'\n\n\n\n        return inner\n\n\nif os.name:\n    main()\n",
        ["1 Client", "2 send", "1 if os.name:"],
    ),
    "a.js": (
        "/** Doc. */\nexport default async function load() {}\n\nconst save = (x) => {\n  const y = () => x;\n};\n"
        "class Store {\n  get() {}\n  put = () => {};\n}\nres.send = function send() {};\n",
        ["1 load", "1 save", "1 Store", "2 get", "2 put", "1 res.send"],
    ),
    "a.ts": (
        "export interface Shape {\n  area(): number;\n}\ntype Id = string;\n"
        "export abstract class Base<T> {\n  @log()\n  private run(x: T): void {}\n}\nenum Kind { A }\n",
        ["1 Shape", "1 Id", "1 Base", "2 run", "1 Kind"],
    ),
    "a.tsx": ("export const App = () => <p>hi</p>;\n", ["1 App"]),
    "a.go": (
        "package a\n\ntype (\n\tA int\n\tB struct{}\n)\n\n// Close ends it.\n"
        "func (s *Server) Close() {\n}\n\nfunc main() {}\n",
        ["1 A", "1 B", "1 Server.Close", "1 main"],
    ),
    "A.java": (
        "package a;\n\npublic class A {\n  A() {}\n\n  /** Doc. */\n  @Override\n"
        "  public int size() {\n    return 1;\n  }\n}\n",
        ["1 A", "2 A", "2 size"],
    ),
    "a.rs": (
        "mod other;\n\n/// Doc.\n#[derive(Debug)]\npub struct Pool;\n\n"
        "impl Drop for Pool {\n    fn drop(&mut self) {}\n}\n",
        ["1 Pool", "1 impl Drop for Pool", "2 drop"],
    ),
    "minified.js": ("function a(){}function b(){}\n", ["1 a"]),
    "broken.py": ("def whole():\n    pass\n\n)))\n", ["1 whole", "1 )))"]),
}


def reading_of(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    return read(tmp_path / name).reading


@pytest.mark.parametrize("name", SOURCES)
def test_code_stays_as_it_was_written_and_its_definitions_are_sections(tmp_path, name):
    source, wanted = SOURCES[name]
    reading = reading_of(tmp_path, name, source)
    assert reading.text == source.rstrip()
    assert [f"{span.level} {reading.title(span)}" for span in reading.spans if span.kind == "heading"] == wanted


def test_a_section_begins_at_its_comments_and_decorators(tmp_path):
    for name, first in [("a.py", "# About it."), ("a.go", "// Close"), ("A.java", "  /** Doc."), ("a.rs", "/// Doc.")]:
        reading = reading_of(tmp_path, name, SOURCES[name][0])
        assert any(reading.of(span).startswith(first) for span in reading.spans if span.kind == "heading"), name


ORIGINALS = {
    "a.py": "\n\n\nx = 'w1'\n\f\n\n\ndef w2():\n\n\n    return w3\n",
    "a.txt": "\n\n=====\nw1 is\n=====\nw2\nw3\n \n\n\n\x1b[31mw4\x1b[0m same\n\fw5\n\nsame\n\n\nsame w6",
    "a.md": "\nw1\n===\n\n\n\n## w2 ##\n- w3\n\n\n- w4\n  w5\n\n"
    "|w6|b|\n|-|-|\n|w7|1|\n```\n\n\nw8\n```\nw9\n[^1]: w10\n",
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("name", ORIGINALS)
def test_each_word_has_the_line_that_an_editor_shows(tmp_path, name, line_end):
    text = ORIGINALS[name]
    wanted = {found[0]: text.count("\n", 0, found.start()) + 1 for found in re.finditer(r"w\d+", text)}
    reading = reading_of(tmp_path, name, text.replace("\n", line_end))
    lines = LineCounter(reading)
    assert {found[0]: lines.line_at(found.start()) for found in re.finditer(r"w\d+", reading.text)} == wanted
