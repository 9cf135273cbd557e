"""The time and memory of reading mail, books, notebooks and the other office formats, at one size and ten times it.

DOC, XLS and PPT are measured only where LibreOffice is there to write them. Name formats to measure only those.
"""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.measuring import Verdicts, peak_megabytes, scratch
from tests.support import formats
from tests.support.reading import read

USUAL = 300
"""Sections of about 100 words. That is some 60 pages; or 6,000 rows of a sheet; or 60 slides."""
SENTENCE = "The kiln is lit at dawn, and the café waits for its cups. "
CONVERTED_FROM = {"doc": "odt", "xls": "ods", "ppt": "odp"}
PARSERS = {"anydoc", "compressed_rtf", "docutils", "olefile", "oxmsg", "pillow_heif", "xlrd"}


def sections(count: int, template: str) -> list[str]:
    return [template.format(title=f"Firing {number}", text=f"{SENTENCE * 8}No {number}.") for number in range(count)]


def rows(count: int) -> list[list[str | float]]:
    return [["Order", "Clay", "Kilos", "Price"], *([f"A{n}", "red", n % 90, n / 4] for n in range(count * 20))]


def ods(count: int) -> bytes:
    cell = "<table:table-cell><text:p>{}</text:p></table:table-cell>"
    lines = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in rows(count))
    columns = '<table:table-column table:number-columns-repeated="4"/>'
    return formats.opendocument("spreadsheet", f'<table:table table:name="Orders">{columns}{lines}</table:table>')


def odp(count: int) -> bytes:
    slide = "<draw:page><draw:frame><draw:text-box><text:p>{text}</text:p></draw:text-box></draw:frame></draw:page>"
    return formats.opendocument("presentation", "".join(sections(count // 5, slide)))


def joined(count: int, template: str) -> str:
    return "".join(sections(count, template))


def attached(count: int) -> dict[str, bytes]:
    return {"notes.md": joined(count, "# {title}\n\n{text}\n\n").encode()}


WRITERS: dict[str, Callable[[int], bytes]] = {
    "rtf": lambda count: ("{\\rtf1\\ansi " + joined(count, "{{\\b {title}}}\\par {text}\\par\n") + "}").encode(
        "cp1252"
    ),
    "odt": lambda count: formats.opendocument("text", joined(count, "<text:h>{title}</text:h><text:p>{text}</text:p>")),
    "epub": lambda count: formats.epub(*sections(count, "<h1>{title}</h1><p>{text}</p>")),
    "ods": ods,
    "xlsb": lambda count: formats.xlsb({"Orders": rows(count)}),
    "odp": odp,
    "eml": lambda count: formats.mail(html=joined(count, "<p>{text}</p>\n"), attached=attached(count)).as_bytes(),
    "msg": lambda count: formats.compound(formats.outlook(joined(count, "{text}\n\n"), attached=attached(count))),
    "ipynb": lambda count: formats.notebook(*sections(count, "# {title}\n\n{text}")),
    "jsonl": lambda count: "\n".join(json.dumps({"text": text}) for text in sections(count, "{text}")).encode(),
    "rst": lambda count: joined(count, "{title}\n============\n\n- {text}\n\n").encode(),
    "mdx": lambda count: joined(count, "# {title}\n\n<Note>\n  {text}\n</Note>\n\n").encode(),
}


def write(kind: str, count: int, folder: Path) -> Path:
    path = folder / f"{count}.{kind}"
    if kind in WRITERS:
        path.write_bytes(WRITERS[kind](count))
    else:
        source = write(CONVERTED_FROM[kind], count, folder)
        options = [f"-env:UserInstallation={folder.as_uri()}", "--headless", "--convert-to", kind, "--outdir", folder]
        subprocess.run(["soffice", *options, source], check=True, capture_output=True)
    return path


def measure(small: Path, path: Path) -> tuple[int, float, float]:
    """The characters read, the processor's seconds, and the megabytes beyond those that a small file needs."""
    read(small)
    before, start = peak_megabytes(), time.process_time()
    characters = len(read(path).reading.text)
    return characters, time.process_time() - start, peak_megabytes() - before


def judge(kind: str, folder: Path, verdicts: Verdicts) -> None:
    # Each step has a process of its own, since a process inherits its parent's peak of memory.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        small, *paths = pool.submit(write_sizes, kind, folder).result()
        figures = [pool.submit(measure, small, path).result() for path in paths]
    (characters, took, memory), (more_characters, more_took, more_memory) = figures
    # Figures below these floors are mostly noise.
    is_linear = more_took < 15 * max(took, 0.02) and more_memory < 15 * max(memory, 4)
    figure = (
        f"{kind}: {characters:,} characters in {took:.2f} s and {memory:.0f} MB; "
        f"{more_characters:,} in {more_took:.2f} s and {more_memory:.0f} MB"
    )
    verdicts.judge(is_linear and more_characters > 9 * characters, figure, "under 15 times as much")


def write_sizes(kind: str, folder: Path) -> list[Path]:
    return [write(kind, count, folder) for count in (5, USUAL, 10 * USUAL)]


def parsers_loaded_at_start() -> set[str]:
    script = "import sys, postil.cli.app, postil.server.app, postil.ingest.stages; print(*sys.modules)"
    return PARSERS & set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def main() -> None:
    with Verdicts() as verdicts, scratch() as folder:
        for kind in sys.argv[1:] or [*WRITERS, *CONVERTED_FROM]:
            if kind in CONVERTED_FROM and not shutil.which("soffice"):
                verdicts.note(f"{kind}: not measured, since only LibreOffice can write the files")
            else:
                judge(kind, folder, verdicts)
        loaded = parsers_loaded_at_start()
        verdicts.judge(not loaded, f"parsers that a server loads at its start: {sorted(loaded) or 'none'}", "none")


if __name__ == "__main__":
    main()
