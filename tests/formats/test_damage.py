"""A truncated or corrupted file of any of these formats is read, or refused in plain words. It never crashes."""

import random
import re
import sys

import pytest

from postil.errors import Encrypted, LimitExceeded, SetupNeeded, Unreadable, UnsupportedFormat
from postil.formats import compound, steps
from postil.formats.detection import detect
from postil.settings import Settings
from postil.text.model import Original
from tests.formats.images.test_photos import photo
from tests.formats.legacy.test_other_office import ORDERS
from tests.formats.plain.test_markup_formats import GUIDE
from tests.support import formats, office

TRIALS = 25
TEXT = "The kiln is lit at dawn, and is left to cool for two days. " * 3
ATTACHED = {"notes.txt": TEXT.encode(), "orders.xls": formats.saved("orders.xls")}
SAVED = ["manual.doc", "manual.rtf", "manual.odt", "orders.xls", "orders.ods", "talk.ppt", "talk.odp"]
FILES = {
    **{name.partition(".")[2]: formats.saved(name) for name in SAVED},
    **{kind: photo(kind) for kind in ("webp", "heic", "gif", "bmp")},
    "xlsb": formats.xlsb({"Orders": ORDERS, "More": ORDERS}),
    "epub": formats.epub(f"<h1>One</h1><p>{TEXT}</p>", f"<h1>Two</h1><p>{TEXT}</p>"),
    "eml": formats.mail(TEXT, html=f"<p>{TEXT}</p>", attached=ATTACHED).as_bytes(),
    "msg": formats.compound(formats.outlook(TEXT, attached=ATTACHED)),
    "ipynb": formats.notebook(f"# Kiln\n\n{TEXT}", ["fire()", {"text": [TEXT]}]),
    "json": formats.notebook(TEXT),
    "rst": GUIDE.encode(),
    "mdx": f"# Kiln\n\n<Note>\n  {TEXT}\n  ```\n  fire()\n  ```\n</Note>\n".encode(),
}
ZIPPED = ["odt", "ods", "odp", "xlsb", "epub"]
# Any beginning of one of these is a sound file, so nothing can tell that it was longer.
ENDLESS = ["rst", "mdx"]


@pytest.fixture
def attempt(tmp_path):
    settings = Settings()

    def read(data, kind):
        """The Assembly, without OCR; or None after a refusal. One that names an exception is a caught crash."""
        original = Original(tmp_path / "file", f"a.{kind}", settings)
        original.path.write_bytes(data)
        try:
            format_name = detect(original.path, original.filename)
            steps.inspect(format_name, original)
            return steps.assemble(format_name, original, [steps.extract(format_name, original, None)], {})
        except (Unreadable, UnsupportedFormat, Encrypted, LimitExceeded) as error:
            assert not re.search(r"\w+(Error|Exception)|error:", error.message)
            return None

    return read


def corrupt(data, chance):
    damaged = bytearray(data)
    # Damage to padding tests nothing.
    places = [found.start() for found in re.finditer(rb"[^\0\xff]", data[:60_000])] or [0]
    for _ in range(chance.choice([1, 3, 10])):
        damaged[chance.choice(places)] = chance.randrange(256)
    return bytes(damaged)


@pytest.mark.parametrize("kind", [kind for kind in FILES if kind not in ENDLESS])
def test_a_truncated_file_is_whole_or_says_that_it_is_not(attempt, kind):
    chance, data = random.Random(1), FILES[kind]
    whole = attempt(data, kind)
    for _ in range(TRIALS):
        found = attempt(data[: chance.randrange(20, len(data) - 10)], kind)
        assert found is None or set(found.warnings) - set(whole.warnings) or found.reading == whole.reading


@pytest.mark.parametrize("kind", FILES)
def test_a_corrupted_file_is_read_or_refused_in_plain_words(attempt, kind):
    chance, data = random.Random(2), FILES[kind]
    whole = attempt(data, kind)
    for _ in range(TRIALS):
        found = attempt(corrupt(data, chance), kind)
        if found and not found.warnings:
            # Only a ZIP has checksums. In the others, a changed letter is just another letter.
            assert found.reading == whole.reading if kind in ZIPPED else found.reading.text


@pytest.mark.parametrize("kind", ZIPPED)
def test_a_part_that_was_cut_before_it_was_packed_is_not_lost_in_silence(attempt, kind):
    chance, parts = random.Random(3), office.unpack(FILES[kind])
    whole = attempt(FILES[kind], kind)
    names = [name for name in parts if re.search(r"content|styles|sheet\d|workbook|chapter|opf", name)]
    for _ in range(TRIALS):
        name = chance.choice(names)
        found = attempt(office.pack(parts | {name: parts[name][: chance.randrange(len(parts[name]))]}), kind)
        assert found is None or found.warnings or found.reading == whole.reading


def test_a_missing_module_is_named_and_the_file_is_not_blamed(monkeypatch):
    monkeypatch.setitem(sys.modules, "olefile", None)
    with pytest.raises(SetupNeeded, match="module olefile is missing"), steps.parsing("doc"), compound.parsing():
        __import__("olefile")
