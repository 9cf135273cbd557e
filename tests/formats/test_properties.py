"""What holds for any Word, PowerPoint, Excel, CSV or HTML file. Each word in a generated file is unique."""

import itertools
import random
import re

import pytest

from postil.errors import Encrypted, Unreadable, UnsupportedFormat
from postil.text.chunking import split
from tests.support import office
from tests.support.saved import read_bytes

WORD = re.compile(r"w\d+é")


def invent(chance):
    """Sections, each a title, paragraphs and a table."""
    numbers = itertools.count()

    def words(most):
        return " ".join(
            f"w{next(numbers)}é" + chance.choice(["", "", ".", " |", " 窯"]) for _ in range(chance.randint(1, most))
        )

    def table(width):
        return [[words(chance.choice([1, 3, 30])) for _ in range(width)] for _ in range(chance.randint(1, 12))]

    return [
        (words(4), [words(150) for _ in range(chance.randint(0, 3))], table(chance.randint(1, 5))) for _ in range(3)
    ]


def fill_cells(table, rows):
    for down, row in enumerate(rows):
        for across, text in enumerate(row):
            table.cell(down, across).text = text


def as_docx(sections):
    def fill(document):
        for level, (title, paragraphs, rows) in enumerate(sections, 1):
            document.add_heading(title, level)
            for text, style in zip(paragraphs, [None, "List Number", "Quote"], strict=False):
                document.add_paragraph(text, style)
            fill_cells(document.add_table(len(rows), len(rows[0])), rows)

    # Most of the template is styles that are never used; damage there would test little.
    parts = office.unpack(office.word(fill))
    styles = re.sub(rb'(?s)<w:style w:type="table".*?</w:style>', b"", parts["word/styles.xml"])
    return office.pack(parts | {"word/styles.xml": styles, "word/stylesWithEffects.xml": b"<a/>"})


def as_pptx(sections):
    def fill(deck):
        for title, paragraphs, rows in sections:
            slide = deck.slides.add_slide(deck.slide_layouts[1])
            slide.shapes.title.text, slide.placeholders[1].text = title, "\n".join(paragraphs)
            body = slide.placeholders[1]
            below = (body.left, body.top + body.height, body.width, 600_000)
            fill_cells(slide.shapes.add_table(len(rows), len(rows[0]), *below).table, rows)

    return office.slides(fill)


def as_rows(sections):
    return [row for title, texts, rows in sections for row in ([title], *([text] for text in texts), [], *rows, [])]


def as_html(sections):
    page = ""
    for title, paragraphs, rows in sections:
        table = "".join("<tr><td>" + "<td>".join(row) for row in rows)
        page += f"<h2>{title}</h2><ul><li>{'<li>'.join(paragraphs)}</ul><table>{table}</table>"
    return page.encode()


WRITERS = {
    "docx": as_docx,
    "pptx": as_pptx,
    "xlsx": lambda sections: office.sheet(as_rows(sections)),
    "csv": lambda sections: "\n".join(map(";".join, as_rows(sections))).encode(),
    "html": as_html,
}
REFUSALS = (Unreadable, UnsupportedFormat, Encrypted)


def count_tokens(text):
    return len(text.split())


def read_or_refuse(data, kind):
    """None after a refusal in the reader's own words. One that names an exception is a crash that was caught."""
    try:
        return read_bytes(data, f"a.{kind}")
    except REFUSALS as error:
        assert "Error" not in error.message
        return None


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("seed", range(8))
def test_chunks_cover_every_word_and_their_offsets_point_at_their_text(kind, seed):
    chance = random.Random(seed)
    sections, window = invent(chance), chance.choice([30, 80, 250])
    found = read_bytes(WRITERS[kind](sections), f"a.{kind}")
    reading, chunks = found.reading, split(found.reading, count_tokens, window)
    bodies = [reading.text[chunk.start : chunk.end] for chunk in chunks]
    assert WORD.findall(" ".join(bodies)) == WORD.findall(str(sections))
    assert "".join("".join(bodies).split()) == "".join(reading.text.split())
    for chunk, body in zip(chunks, bodies, strict=True):
        assert chunk.text(reading).endswith(body) and count_tokens(chunk.text(reading)) <= window
        assert {span.page for span in reading.spans_in(chunk.start, chunk.end)} == {chunk.page}
    assert found.warnings == []


def truncate(data, chance):
    return data[: chance.randrange(4, len(data))]


def corrupt(data, chance):
    damaged = bytearray(data)
    for _ in range(chance.choice([1, 3, 10])):
        damaged[chance.randrange(4, len(data))] = chance.randrange(256)
    return bytes(damaged)


def damage_a_part(data, chance):
    parts = office.unpack(data)
    name = chance.choice([name for name in parts if not re.search("Layout|Master|theme|docProps|custom", name)])
    if chance.random() < 0.3:
        return office.pack({other: content for other, content in parts.items() if other != name})
    return office.pack(parts | {name: parts[name][: chance.randrange(len(parts[name]))]})


@pytest.mark.parametrize("kind", ["docx", "pptx", "xlsx"])
@pytest.mark.parametrize("damage", [truncate, corrupt, damage_a_part])
def test_a_damaged_office_file_is_whole_or_says_what_is_wrong(kind, damage):
    chance = random.Random(1)
    sections = invent(chance)
    data = WRITERS[kind](sections)
    complaints = 0
    for _ in range(60):
        found = read_or_refuse(damage(data, chance), kind)
        if found is None or found.warnings:
            complaints += 1
        else:
            assert WORD.findall(found.reading.text) == WORD.findall(str(sections))
    assert complaints > 5


@pytest.mark.parametrize("kind", ["docx", "pptx", "xlsx"])
def test_nonsense_in_an_attribute_never_crashes_a_reader(kind):
    chance = random.Random(2)
    parts = office.unpack(WRITERS[kind](invent(chance)))

    def spoil(found):
        return chance.choice([b'=""', b'="-1"', b'="99999999999"', b'="x"']) if chance.random() < 0.03 else found[0]

    read = 0
    for _ in range(25):
        spoilt = {
            name: re.sub(rb'(?<!version)(?<!encoding)(?<!standalone)="(?!http|urn)[^"]*"', spoil, content)
            for name, content in parts.items()
            if name.endswith(".xml")
        }
        read += read_or_refuse(office.pack(parts | spoilt), kind) is not None
    assert read > 20


@pytest.mark.parametrize("kind", ["csv", "html"])
@pytest.mark.parametrize("damage", [truncate, corrupt])
def test_a_damaged_text_file_keeps_the_words_that_are_left(kind, damage):
    chance = random.Random(3)
    data = WRITERS[kind](invent(chance))
    # Many stray bytes make UTF-8 pass for a legacy encoding, and then only what is ASCII stays as it was.
    word = WORD if damage is truncate else re.compile(r"(?<![^\s;>])w\d+")
    for _ in range(30):
        damaged = damage(data, chance)
        left = set(word.findall(damaged.decode(errors="replace")))
        kept = set(word.findall(read_bytes(damaged, f"a.{kind}").reading.text))
        # A broken tag takes the words up to the next one with it, as it does in a browser.
        assert kept >= left if kind == "csv" or damage is truncate else len(kept & left) > 0.7 * len(left)
