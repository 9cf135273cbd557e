"""The vector index against exact search, on the real vectors of the judged collections' sentences."""

import re
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import mean

import numpy as np

from benchmarks import judged, synthetic
from benchmarks.measuring import Verdicts, scratch
from postil.catalog.state import INDEX_SCHEMA, Generation
from postil.models import DEFAULT_MODEL
from postil.search.embedders import Vectors
from postil.search.filters import Filter
from postil.search.location import IndexLocation
from postil.search.model_loading import embedder_for
from postil.search.reader import TableReader
from postil.search.table import TableWriter


def embed(texts: list[str]) -> Vectors:
    return embedder_for(DEFAULT_MODEL).embed_passages(texts)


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
        reader, shares = TableReader(location, Generation(id="real", model="none", schema_version=INDEX_SCHEMA)), []
        for query in queries:
            # As in a search, the index's best 20 are scored again with their stored vectors.
            found = reader.passages(list(reader.nearest(query, Filter(), 100))[:20]).values()
            ours = sorted(found, key=lambda each: -each.vector @ query)[:10]
            exact = {texts[row] for row in np.argsort(-(vectors @ query))[:10]}
            shares.append(len(exact & {each.text for each in ours}) / 10)
        figure = f"recall@10 {mean(shares):.3f} on {len(texts):,} real vectors, {len(queries)} queries"
        verdicts.judge(mean(shares) >= 0.95, figure, "0.95")


if __name__ == "__main__":
    main()
