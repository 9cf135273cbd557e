"""A grouped sum over 300,000 rows with knowledge-table, through MCP: python -m benchmarks.summing"""

import argparse
from collections import Counter
from decimal import Decimal

from benchmarks.measuring import Verdicts, scratch, seconds, spread
from benchmarks.scale import watching_memory
from benchmarks.sheet import HEADER, orders
from benchmarks.stored_texts import store_text
from postil.application.store import Store
from postil.settings import Settings
from postil.text import markup
from tests.support.client import connect
from tests.support.running import serving

SQL = "SELECT Town, sum(Total) FROM t1 GROUP BY 1"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=300_000)
    count = parser.parse_args().rows
    rows = [[str(cell) for cell in row] for row in orders(count)]
    sums: Counter[str] = Counter()
    for row in rows:
        sums[row[HEADER.index("Town")]] += Decimal(row[HEADER.index("Total")])
    with Verdicts() as verdicts, scratch() as folder:
        workspace = Store(Settings(store=str(folder / "store"))).workspace()
        document_id = store_text(workspace, 0, markup.table([HEADER, *rows], 1))
        with serving(folder) as server, connect(server.url) as client, watching_memory(server.process.pid) as memory:

            def add_up() -> None:
                answer = client.call("knowledge-table", document_id=document_id, sql=SQL)
                assert {town: Decimal(str(total)) for town, total in answer["rows"]} == dict(sums)

            verdicts.note(f"{count:,} rows of {len(HEADER)} columns, {len(sums)} groups; cold: {seconds(add_up):.1f} s")
            times = [seconds(add_up) for _ in range(20)]
        verdicts.judge(max(times) < 1, f"warm: {spread(times)}", "1 s")
        verdicts.judge(max(memory) < 1024, f"all processes: {max(memory):.0f} MB", "1 GB")


if __name__ == "__main__":
    main()
