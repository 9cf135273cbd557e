"""One agreement, written in each format as people write it, and the outline that each must give."""

from html import escape
from textwrap import fill

from reportlab.lib.utils import simpleSplit

from tests.support import office
from tests.support.drawing import drawn, put

TITLE = "Kiln Hire Agreement"
# Each clause's depth, its number as it is printed, and its text.
CLAUSES = [
    (1, "1.", "Hire"),
    (2, "1.1", "Term. The Owner lets the kiln to the Hirer for twelve months, which begin when it is delivered."),
    (2, "1.2", "Subject to Section 3.1, the Hirer may fire the kiln on any working day between dawn and dusk."),
    (1, "2.", "Payment"),
    (2, "2.1", "Rent. The Hirer shall pay forty pounds for each firing, within ten days of the Owner's invoice."),
    (2, "2.2", "Costs. The Hirer shall also pay, on demand and with no deduction of any kind, for these things:"),
    (3, "(a)", "the gas that each firing burns, as the meter in the yard shows it; and"),
    (3, "(b)", "every shelf that is broken, whether it was broken by:"),
    (4, "(i)", "a glaze that ran onto it; or"),
    (4, "(ii)", "a pot that burst beside it."),
    (1, "3.", "Ending"),
    (2, "3.1", "Notice. Either party may end the hire by giving the other thirty days of notice in writing."),
    (2, "3.2", "Survival. Sections 2.1 and 2.2(b) outlast the hire, as does Section 1.1 of the Pottery Act."),
]
OUTLINE = [
    *((1, "1"), (2, "1.1"), (2, "1.2"), (1, "2"), (2, "2.1"), (2, "2.2"), (3, "2.2(a)"), (3, "2.2(b)")),
    *((4, "2.2(b)(i)"), (4, "2.2(b)(ii)"), (1, "3"), (2, "3.1"), (2, "3.2")),
]
_LINES = [f"{number} {text}" for _, number, text in CLAUSES]
_WORD_LEVELS = [("decimal", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)"), ("lowerRoman", "(%4)")]


def markdown():
    marked = [f"## {line}" if clause[0] == 1 else line for clause, line in zip(CLAUSES, _LINES, strict=True)]
    return "\n\n".join([f"# {TITLE}", *marked]).encode()


def plain_text():
    return "\n\n".join([TITLE, *(fill(line, 60, subsequent_indent="    ") for line in _LINES)]).encode()


def plain_text_without_blank_lines():
    return "\r\n".join([TITLE, *_LINES]).encode()


def html():
    paragraphs = "".join(f"<p><b>{number}</b>&nbsp;&nbsp;{escape(text)}</p>" for _, number, text in CLAUSES)
    return f"<!doctype html><h1>{TITLE}</h1>{paragraphs}".encode()


def html_with_hanging_numbers():
    rows = (f"<tr><td></td><td>{number}</td><td>{escape(text)}</td></tr>" for _, number, text in CLAUSES)
    return f"<!doctype html><h1>{TITLE}</h1>{''.join(f'<table>{row}</table>' for row in rows)}".encode()


def word_with_typed_numbers():
    return office.word(lambda document: [document.add_paragraph(line.replace(" ", "\t", 1)) for line in _LINES])


def word_with_automatic_numbers():
    levels = "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="1"/><w:numFmt w:val="{kind}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for at, (kind, text) in enumerate(_WORD_LEVELS)
    )
    numbering = f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
    numbering += '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    body = "".join(
        f'<w:p><w:pPr><w:numPr><w:ilvl w:val="{depth - 1}"/><w:numId w:val="1"/></w:numPr></w:pPr>'
        f"<w:r><w:t>{escape(text)}</w:t></w:r></w:p>"
        for depth, _, text in CLAUSES
    )
    return office.word_xml(body, numbering=numbering)


def pdf():
    """With a page of contents, and with a page's end inside clause 2."""

    def contents(canvas):
        put(canvas, TITLE, 72, 720, "Helvetica-Bold", 18)
        for row, (_, number, text) in enumerate(clause for clause in CLAUSES if clause[0] == 1):
            put(canvas, f"{number} {text} {'.' * 60} 2", 72, 680 - 20 * row)

    def page_of(clauses):
        def draw(canvas):
            y = 720
            for depth, number, text in clauses:
                font, left = "Helvetica-Bold" if depth == 1 else "Helvetica", 72 + 24 * max(depth - 2, 0)
                put(canvas, number, left, y, font)
                for row in simpleSplit(text, font, 11, 360):
                    put(canvas, row, left + 28, y, font)
                    y -= 14
                y -= 10

        return draw

    return drawn(contents, page_of(CLAUSES[:7]), page_of(CLAUSES[7:]))


WRITERS = {
    "hire.md": markdown,
    "hire.txt": plain_text,
    "close.txt": plain_text_without_blank_lines,
    "hire.html": html,
    "hanging.html": html_with_hanging_numbers,
    "typed.docx": word_with_typed_numbers,
    "automatic.docx": word_with_automatic_numbers,
    "hire.pdf": pdf,
}
