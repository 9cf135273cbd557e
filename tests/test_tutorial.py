"""Runs the tutorial's commands and programs in their order."""

import io
import re
import shlex
import subprocess
from contextlib import redirect_stdout
from pathlib import Path

import pytest
from lxml import etree

from tests.support.running import run
from tests.support.workbooks import sheets_of

PROJECT = Path(__file__).parent.parent
BLOCKS = re.findall(r"(?s)```(\w+)\n(.*?)```", (PROJECT / "docs/tutorial.md").read_text())


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    """The folder in which it was followed, and all that was printed."""
    folder, printed, variables = tmp_path_factory.mktemp("tutorial"), io.StringIO(), {}
    (folder / "examples").symlink_to(PROJECT / "examples")
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(printed):
        patch.chdir(folder)
        patch.setenv("POSTIL_STORE", str(folder / "store"))
        for language, code in BLOCKS:
            if language == "python":
                exec(code, variables)
            for command in re.findall(r"(?m)^postil (?!serve)(.*)", code) if language == "sh" else []:
                done = run(*shlex.split(command), POSTIL_STORE=str(folder / "store"))
                assert done.returncode == 0, done.stderr
                print(done.stdout + done.stderr)
    return folder, [line.rstrip() for line in printed.getvalue().splitlines()]


def test_the_search_shows_each_contracts_law(followed):
    assert set(re.findall("England|New York|Delaware", "\n".join(followed[1]))) == {"England", "New York", "Delaware"}


def test_only_the_false_quotation_is_refused(followed):
    (refusal,) = [line for line in followed[1] if "nearest wording" in line]
    assert "250,000" in refusal and followed[1].count("recorded") == 9


def test_the_query_prints_what_the_page_shows(followed):
    (shown,) = [code for language, code in BLOCKS if language == "text"]
    assert shown in "\n".join(followed[1])


def test_it_ends_with_the_workbook(followed):
    rows = sheets_of((followed[0] / "review.xlsx").read_bytes())["Findings"].rows
    assert [(row[0], row[3]) for row in rows[1:]] == [
        ("cloud-hosting.pdf", 1_000_000),
        ("gadget-supply.md", "STALE (was 250,000)"),
        ("mutual-nda.md", "None found"),
    ]


@pytest.mark.slow
def test_libreoffice_opens_the_workbook_with_its_dates_as_dates(followed, tmp_path):
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    words = ["soffice", profile, "--headless", "--convert-to", "fods", "--outdir", tmp_path, "review.xlsx"]
    subprocess.run(words, cwd=followed[0], check=True, capture_output=True, timeout=180)
    book = etree.parse(tmp_path / "review.fods").getroot()
    path = "//table:table[@table:name='Findings']//*[@office:value-type='date']/@office:date-value"
    assert book.xpath(path, namespaces=book.nsmap) == ["2029-06-30", "2027-03-31", "2027-09-01"]
