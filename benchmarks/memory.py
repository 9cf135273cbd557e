"""The most memory that each function takes on `make cloud`, against the 512 MB that some new accounts allow."""

import re
import threading
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

import postil
from benchmarks.material import book, questions
from benchmarks.measuring import Verdicts, scratch
from infra.cloud.stack import Cloud

PAGES, SCANNED_PAGES = 100, 3


def peak_of(process: psutil.Process) -> float:
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024


def watch(cloud: Cloud, peaks: Counter[str], stop: threading.Event) -> None:
    """A function's runtime and its children count together, and the emulator does not."""
    while not stop.wait(0.2):
        for name, fleet in cloud.fleets.items():
            for emulator in filter(None, (instance.process for instance in fleet.instances)):
                with suppress(psutil.Error, OSError, TypeError):
                    family = psutil.Process(emulator.pid).children(recursive=True)
                    # A child that has been forked, and runs no program yet, only shares its parent's memory.
                    own = {tuple(process.cmdline()): peak_of(process) for process in reversed(family)}
                    peaks[name] = max(peaks[name], sum(own.values()))


def measure(shared_workers: str) -> Counter[str]:
    peaks, stop = Counter(), threading.Event()
    stack = {"name": f"shared-{shared_workers}", "parameters": {"SharedWorkers": shared_workers}}
    with scratch() as folder, Cloud(folder / "logs", api_slack=80, **stack) as cloud:
        threading.Thread(target=watch, args=[cloud, peaks, stop], daemon=True).start()
        (folder / "book.pdf").write_bytes(book(PAGES))
        (folder / "scan.pdf").write_bytes(book(SCANNED_PAGES, first=PAGES, scanned=True))
        with postil.connect(cloud.mcp_url, cloud.key) as library:
            for name in ("book.pdf", "scan.pdf"):
                added = library.add(folder / name)
                assert added.status == "ready", added
                for question in questions(4):
                    library.search(question)
                library.view(added.document_id, page=1)
        stop.set()
    assert not cloud.permissions.denied
    return peaks


with Verdicts() as verdicts:
    verdicts.note(f"A PDF of {PAGES} pages and a scan of {SCANNED_PAGES}: added, searched and viewed")
    for shared in ("true", "false"):
        figures = ", ".join(f"{name} {megabytes:.0f} MB" for name, megabytes in measure(shared).items() if megabytes)
        verdicts.note(f"SharedWorkers={shared}: {figures}")
