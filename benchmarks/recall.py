"""The vector index against exact search, on the real vectors of the judged collections' sentences."""

import re
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import mean

import numpy as np

from benchmarks import judged, synthetic
from benchmarks.measuring import Verdicts, scratch
from postil.catalog.state import Generation
from postil.embedding.embedders import Vectors
from postil.embedding.loading import embedder_for
from postil.models import DEFAULT_MODEL
from postil.search.index.filters import Filter
from postil.search.index.location import IndexLocation
from postil.search.index.reader import TableReader
from postil.search.index.table import TableWriter
from postil.search.ranking.candidates import DEPTH


def embed(texts: list[str]) -> Vectors:
    return embedder_for(DEFAULT_MODEL).embed_passages(texts)


def at_ten(reader: TableReader, where: Filter, queries: Vectors, texts: list[str], vectors: Vectors) -> float:
    """The share of the ten nearest `texts` that are among the twenty rows that a search would read."""
    shares = []
    for query in queries:
        found = reader.passages(list(reader.nearest(query, where, DEPTH))[:20]).values()
        exact = {texts[row] for row in np.argsort(-(vectors @ query))[:10]}
        shares.append(len(exact & {each.text for each in found}) / 10)
    return mean(shares)


def main() -> None:
    with Verdicts() as verdicts, scratch() as folder, ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        sets = [judged.load(name, folder) for name in ("cranfield", "filings")]
        passages = pool.map(judged.passages, [path for each in sets for path in each.files])
        pieces = (piece for each in passages for text, *_ in each for piece in re.split(r"\n|(?<=[.;]) ", text))
        texts = list(dict.fromkeys(piece for piece in pieces if len(piece) > 20))
        vectors = np.concatenate(list(pool.map(embed, [texts[at : at + 500] for at in range(0, len(texts), 500)])))
        queries, location = embed([query for each in sets for query in each.queries]), IndexLocation(str(folder))
        writer = TableWriter(location, "real")
        synthetic.grow(writer, texts, vectors, 1000)
        reader = TableReader(location, Generation(id="real", model="none"))
        share = at_ten(reader, Filter(), queries, texts, vectors)
        figure = f"recall@10 {share:.3f} on {len(texts):,} real vectors, {len(queries)} queries"
        verdicts.judge(share >= 0.95, figure, "0.95")


if __name__ == "__main__":
    main()
