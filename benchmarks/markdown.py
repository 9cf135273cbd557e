"""CPU time and peak memory of reading and chunking long Markdown: python -m benchmarks.markdown"""

import argparse
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

from benchmarks.measuring import Verdicts, peak_megabytes, scratch
from postil.catalog.contents import pack_reading
from postil.embedding.loading import embedder_for
from postil.formats import steps
from postil.ingest import stored_parts
from postil.models import MINILM
from postil.search.index import vectors
from postil.settings import Settings
from postil.text import chunking, language
from postil.text.model import Original

MAX_MEGABYTES = 1000
MAX_SLOWDOWN = 1.5
SENTENCES = "The kiln’s door stays shut until morning. Glaze that cools too fast will craze, so wait for it. " * 4
HEADS = {"table": "| Order | Customer | Town | Count | Note |\n| --- | --- | --- | --- | --- |\n"}
BLOCKS: dict[str, Callable[[int], str]] = {
    "table": lambda n: f"| {n:07} | Customer {n % 20_011} | Town {n % 307} | {n % 9} | At the side door |\n",
    "list": lambda n: f"- Leave parcel {n} at the side door\n",
    "prose": lambda n: f"Firing {n} went well. {SENTENCES}\n\n",
}


@dataclass(frozen=True)
class Measured:
    blocks: int
    is_chunked_to_the_end: bool
    seconds: float
    megabytes: float


def write(path: Path, shape: str, size: int) -> int:
    """Returns the number of blocks."""
    count = 0
    with path.open("wb") as file:
        written = file.write(HEADS.get(shape, "").encode())
        while written < size:
            written += file.write(BLOCKS[shape](count).encode())
            count += 1
    return count + (shape in HEADS)


def measure(path: Path) -> Measured:
    """A worker's steps, from the original to the stored reading."""
    embedder = embedder_for(MINILM)
    embedder.count_tokens("This loads the tokenizer.")
    language.is_foreign("This loads the language model.")
    original = Original(path, path.name, Settings())
    start = time.process_time()
    packed = stored_parts.pack(steps.extract("markdown", original, None))
    assert not any(part.scans for part in stored_parts.slices_of([packed]))
    assembly = steps.assemble("markdown", original, stored_parts.slices_of([packed]), {})
    reading = assembly.reading
    chunks = chunking.split(reading, embedder.count_tokens, vectors.chunk_window(embedder))
    for name, data in pack_reading(assembly, chunks):
        path.with_name(name).write_bytes(data)
    language.warnings_for(reading.text, embedder.name)
    seconds = time.process_time() - start
    return Measured(len(reading.spans), chunks[-1].end == len(reading.text), seconds, peak_megabytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, nargs="+", default=[10, 100], help="the files' sizes, rising")
    parser.add_argument("--shapes", nargs="+", choices=list(BLOCKS), default=list(BLOCKS))
    arguments = parser.parse_args()
    with (
        Verdicts() as verdicts,
        scratch() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        for shape in arguments.shapes:
            paces = []
            for size in arguments.megabytes:
                written = write(folder / "long.md", shape, int(size * 1e6))
                run = pool.submit(measure, folder / "long.md").result()
                paces.append(run.seconds / size)
                verdicts.judge(
                    run.blocks == written and run.is_chunked_to_the_end and run.megabytes < MAX_MEGABYTES,
                    f"{shape}, {size:g} MB: {run.blocks:,} blocks, {run.seconds:.1f} s of CPU, {run.megabytes:.0f} MB",
                    f"all {written:,} blocks, under {MAX_MEGABYTES} MB",
                )
            if len(paces) > 1:
                slowdown = paces[-1] / paces[0]
                figure = f"{shape}: a megabyte of the largest file takes {slowdown:.2f} times one of the smallest"
                verdicts.judge(slowdown < MAX_SLOWDOWN, figure, f"under {MAX_SLOWDOWN}")


if __name__ == "__main__":
    main()
