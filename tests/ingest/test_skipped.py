"""`add` and `serve` say which extensions they skipped, and how to have them taken."""

import shlex

from postil.ingest.folders import Folder, extension_advice
from tests.support.client import eventually
from tests.support.running import run, serving

ADVICE = (
    "Skipped for their extension: .py (2), .json (1). "
    'Those that hold text are taken with --include "*.py" --include "*.json"'
)


def fill(folder, names):
    folder.mkdir()
    for name in names.split():
        (folder / name).write_text(f'"{name}"')
    return folder


def test_only_files_that_the_flag_would_take_are_named(tmp_path):
    folder = fill(tmp_path / "docs", "a.rst b.mdx c.EML d.heic a.py b.py c.json .hidden.sh out.log Makefile")
    listing = Folder(folder, exclude=["*.log"]).list()
    assert [path.name for path in listing.files] == ["a.rst", "b.mdx", "c.EML", "d.heic"]
    assert extension_advice(listing.skipped_extensions) == ADVICE
    patterns = shlex.split(ADVICE.partition("taken with")[2])[1::2]
    assert extension_advice(Folder(folder, patterns, ["*.log"]).list().skipped_extensions) == ""


def test_the_advice_is_short_and_safe_to_paste():
    advice = extension_advice({f".x{count}": count for count in range(1, 9)} | {".$(a)": 99})
    assert ": .x8 (8), .x7 (7), .x6 (6), .x5 (5), .x4 (4), and others." in advice and "$" not in advice


def test_both_commands_give_the_advice_even_when_nothing_is_added(tmp_path):
    folder = fill(tmp_path / "docs", "a.py b.py c.json")
    assert ADVICE in run("add", folder, POSTIL_STORE=str(tmp_path / "store")).stdout
    with serving(tmp_path, folder) as served:
        eventually(lambda: ADVICE in served.log.read_text())
