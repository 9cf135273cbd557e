"""Time and peak memory of reading a long sheet, as XLSX and as CSV: python -m benchmarks.sheet"""

import argparse
import csv
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from multiprocessing import get_context
from pathlib import Path

import xlsxwriter

from benchmarks.measuring import peak_megabytes
from postil.formats import steps
from postil.formats.detection import detect
from postil.settings import Settings
from postil.text.model import Original

HEADER = ["Order", "Date", "Customer", "Town", "Item", "Count", "Price", "Total", "Paid", "Note"]
MAX_MEGABYTES = 1024
MAX_SLOWDOWN = 1.5


def orders(count: int) -> Iterator[list[object]]:
    for n in range(count):
        day, price = date(2020, 1, 1) + timedelta(n % 1500), n % 977 / 4
        names = [f"Customer {n % 20_011}", f"Town {n % 307}", f"Item {n % 1009}"]
        yield [f"{n:08}", day, *names, n % 9, price, n % 9 * price, n % 3 > 0, f"Leave parcel {n} at the side door"]


def write(path: Path, count: int) -> None:
    if path.suffix == ".csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([HEADER, *orders(count)])
        return
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        sheet = book.add_worksheet("Orders")
        for number, row in enumerate([HEADER, *orders(count)]):
            sheet.write_row(number, 0, row)


def measure(path: Path) -> tuple[int, float, float]:
    """Rows read, seconds, and the process's peak megabytes."""
    start = time.perf_counter()
    original = Original(path, path.name, Settings())
    kind = detect(path, path.name)
    plan = steps.inspect(kind, original)
    reading = steps.assemble(kind, original, [steps.extract(kind, original, plan.pages(0))], {}).reading
    seconds = time.perf_counter() - start
    return sum(span.kind == "table_row" for span in reading.spans), seconds, peak_megabytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=300_000, help="of the largest sheet; the others have 1/4 and 1/2")
    largest = parser.parse_args().rows
    print(f"6 cases of {len(HEADER)} columns, each read once in a new process: detect, inspect, extract, assemble.")
    print("format      rows  seconds  µs/row  peak MB")
    passed = True
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        for kind in ("xlsx", "csv"):
            paces = []
            for count in (largest // 4, largest // 2, largest):
                path = Path(folder, f"orders.{kind}")
                pool.submit(write, path, count).result()
                rows, seconds, peak = pool.submit(measure, path).result()
                paces.append(seconds / count)
                print(f"{kind:6} {rows:9,} {seconds:8.1f} {paces[-1] * 1e6:7.0f} {peak:8.0f}", flush=True)
                passed &= rows == count and peak < MAX_MEGABYTES
            passed &= paces[-1] < MAX_SLOWDOWN * paces[0]
    goal = f"every row read, under {MAX_MEGABYTES} MB, time per row within {MAX_SLOWDOWN} times the smallest sheet's"
    print(f"{'Passed' if passed else 'Failed'}: {goal}.")
    sys.exit(not passed)


if __name__ == "__main__":
    main()
