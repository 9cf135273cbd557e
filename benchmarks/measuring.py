"""Clocks, percentiles and verdicts."""

import os
import platform
import re
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[min(len(values) - 1, int(share * len(values)))]


def spread(times: Sequence[float]) -> str:
    return f"p50 {percentile(times, 0.5) * 1000:.0f} ms, p95 {percentile(times, 0.95) * 1000:.0f} ms, n={len(times)}"


def peak_megabytes() -> float:
    """Of this process."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="postil-bench-") as folder:
        yield Path(folder).resolve()


class Verdicts:
    """Prints each figure as it comes, and ends the program with 1 if a target was missed."""

    def __init__(self) -> None:
        self._missed = False

    def __enter__(self) -> "Verdicts":
        info = Path("/proc/cpuinfo")
        named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
        print(f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores, Python {sys.version.split()[0]}")
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if self._missed and not failure:
            sys.exit(1)

    def note(self, figure: str) -> None:
        print(f"        {figure}", flush=True)

    def judge(self, is_met: bool, figure: str, target: str) -> None:
        self._missed |= not is_met
        print(f"{'met' if is_met else 'MISSED':7} {figure} (target: {target})", flush=True)
